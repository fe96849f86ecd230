//! Validating admission policies, which Kubernetes 1.29 has only as a beta that is off.

use std::{process::Command, sync::LazyLock};

use crate::process::tool;

static IS_BETA: LazyLock<bool> = LazyLock::new(|| {
    let version = Command::new(tool("kube-apiserver")).arg("--version").output().unwrap();
    version.stdout.starts_with(b"Kubernetes v1.29.")
});

/// The `apiVersion` of a ValidatingAdmissionPolicy, and of its binding.
pub fn admission_policy_version() -> &'static str {
    if *IS_BETA {
        "admissionregistration.k8s.io/v1beta1"
    } else {
        "admissionregistration.k8s.io/v1"
    }
}

/// What the API server needs in order to serve them.
pub(crate) fn server_flags() -> &'static str {
    match *IS_BETA {
        true => {
            "--feature-gates=ValidatingAdmissionPolicy=true --runtime-config=admissionregistration.k8s.io/v1beta1=true"
        }
        false => "",
    }
}
