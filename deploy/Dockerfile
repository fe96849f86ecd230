# From the repository's root: docker build -f deploy/Dockerfile -t poolwright .
# A release replaces this first stage with the files of a program that is already built.
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --package poolwright \
    && cp LICENSE README.md target/release/ \
    && deploy/image-files target/release /image

# It has no shell and no package manager.
FROM scratch
LABEL org.opencontainers.image.title=poolwright org.opencontainers.image.licenses=Apache-2.0
COPY --from=build /image /
USER 65532:65532
ENTRYPOINT ["/poolwright"]
