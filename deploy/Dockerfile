# From the repository's root: docker build -f deploy/Dockerfile -t poolwright .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --package poolwright \
    && mkdir /image \
    && cp target/release/poolwright /image/ \
    && cp --parents --dereference $(ldd target/release/poolwright | grep -o '/[^ ]*') /image/ \
    && cp --parents /etc/ssl/certs/ca-certificates.crt /image/ \
    && ln -s poolwright /image/pod_nanny \
    && ln -s poolwright /image/cost-manager

# The binary, the libraries that it links to, and the roots of trust: no shell, no package manager.
FROM scratch
COPY --from=build /image /
USER 65532:65532
ENTRYPOINT ["/poolwright"]
