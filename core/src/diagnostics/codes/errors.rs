//! Errors.

codes! {
    /// Bad usage; `invalid-request` is an argument of the wrong type in a binding.
    INVALID_ARGUMENT = "invalid-argument";
    /// Bad usage; `invalid-request` is an argument of the wrong type in a binding.
    INVALID_REQUEST = "invalid-request";
    /// Bad usage; `invalid-request` is an argument of the wrong type in a binding.
    NEEDS_CLUSTER = "needs-cluster";
    /// Bad usage; `invalid-request` is an argument of the wrong type in a binding.
    NEEDS_CONFIRMATION = "needs-confirmation";
    /// One value is wrong.
    INVALID_NAME = "invalid-name";
    /// One value is wrong.
    INVALID_QUANTITY = "invalid-quantity";
    /// One value is wrong.
    INVALID_SELECTOR = "invalid-selector";
    /// One value is wrong.
    INVALID_DURATION = "invalid-duration";
    /// One value is wrong.
    INVALID_TIME = "invalid-time";
    /// One value is wrong.
    INVALID_VERSION = "invalid-version";
    /// One value is wrong.
    INVALID_POOL_LABEL = "invalid-pool-label";
    /// One value is wrong.
    INVALID_ADDRESS = "invalid-address";
    /// One value is wrong.
    INVALID_DISCOUNT = "invalid-discount";
    /// One value is wrong.
    INVALID_FLAG = "invalid-flag";
    /// A node edit is wrong, or needs `--overwrite` or `--force`.
    INVALID_TAINT = "invalid-taint";
    /// A node edit is wrong, or needs `--overwrite` or `--force`.
    CONFLICTING_TAINTS = "conflicting-taints";
    /// A node edit is wrong, or needs `--overwrite` or `--force`.
    TAINT_EXISTS = "taint-exists";
    /// A node edit is wrong, or needs `--overwrite` or `--force`.
    INVALID_CONDITION = "invalid-condition";
    /// A node edit is wrong, or needs `--overwrite` or `--force`.
    KUBELET_CONDITION = "kubelet-condition";
    /// What is named is not there, or cannot be used so.
    UNKNOWN_POOL = "unknown-pool";
    /// What is named is not there, or cannot be used so.
    SAME_POOL = "same-pool";
    /// What is named is not there, or cannot be used so.
    UNKNOWN_NODE = "unknown-node";
    /// What is named is not there, or cannot be used so.
    UNKNOWN_POD = "unknown-pod";
    /// What is named is not there, or cannot be used so.
    UNKNOWN_OPERATION = "unknown-operation";
    /// What is named is not there, or cannot be used so.
    UNKNOWN_DEPLOYMENT = "unknown-deployment";
    /// What is named is not there, or cannot be used so.
    UNKNOWN_CONTAINER = "unknown-container";
    /// What is named is not there, or cannot be used so.
    UNKNOWN_CONFIG_MAP = "unknown-config-map";
    /// What is named is not there, or cannot be used so.
    NO_GROUPS = "no-groups";
    /// A file cannot be read.
    UNREADABLE_FILE = "unreadable-file";
    /// A file cannot be read.
    INVALID_ENCODING = "invalid-encoding";
    /// A file cannot be read.
    INVALID_JSON = "invalid-json";
    /// A file cannot be read.
    INVALID_OBJECT = "invalid-object";
    /// A file cannot be read.
    NOT_KUBERNETES = "not-kubernetes";
    /// A file is not what it should be.
    EMPTY_INPUT = "empty-input";
    /// A file is not what it should be.
    TRUNCATED_INPUT = "truncated-input";
    /// A file is not what it should be.
    KUBECTL_TABLE = "kubectl-table";
    /// A file is not what it should be.
    UNRENDERED_TEMPLATE = "unrendered-template";
    /// A file is not what it should be.
    PASTED_TEXT = "pasted-text";
    /// It is past a [limit](limits.md), or from a later release.
    INPUT_TOO_LARGE = "input-too-large";
    /// It is past a [limit](limits.md), or from a later release.
    NEWER_FORMAT = "newer-format";
    /// A dump lacks what the question needs.
    MISSING_OBJECTS = "missing-objects";
    /// A dump lacks what the question needs.
    NAMESPACE_MISSING = "namespace-missing";
    /// A configuration or price file is wrong.
    INVALID_CONFIG = "invalid-config";
    /// A configuration or price file is wrong.
    UNSUPPORTED_CONTROLLER = "unsupported-controller";
    /// A configuration or price file is wrong.
    INVALID_RESIZER = "invalid-resizer";
    /// A configuration or price file is wrong.
    INVALID_PRICES = "invalid-prices";
    /// A configuration or price file is wrong.
    INVALID_KUBELET_CONFIG = "invalid-kubelet-config";
    /// There is no way to log in.
    INVALID_KUBECONFIG = "invalid-kubeconfig";
    /// There is no way to log in.
    NO_CREDENTIALS = "no-credentials";
    /// A snapshot was used after `free()`.
    FREED = "freed";
    /// Nothing was written; the findings say why.
    MIGRATION_BLOCKED = "migration-blocked";
    /// Nothing was written; the findings say why.
    IMMUTABLE_CONFIG_MAP = "immutable-config-map";
    /// Nothing was written; the findings say why.
    UNEDITABLE_PRIORITIES = "uneditable-priorities";
    /// The server did not answer, or refused.
    UNREACHABLE = "unreachable";
    /// The server did not answer, or refused.
    UNAUTHORIZED = "unauthorized";
    /// The server did not answer, or refused.
    FORBIDDEN = "forbidden";
    /// The server did not answer, or refused.
    NOT_FOUND = "not-found";
    /// The server did not answer, or refused.
    CONFLICT = "conflict";
    /// The server did not answer, or refused.
    API_ERROR = "api-error";
    /// The resizer cannot write, or cannot count.
    REQUEST_ABOVE_LIMIT = "request-above-limit";
    /// The resizer cannot write, or cannot count.
    NO_METRICS = "no-metrics";
    /// The Billing Catalog refused, or makes no sense.
    CATALOG_REFUSED = "catalog-refused";
    /// The Billing Catalog refused, or makes no sense.
    INVALID_CATALOG = "invalid-catalog";
    /// Some of the work is done; the same command carries on.
    PARTLY_DONE = "partly-done";
    /// Some of the work is done; the same command carries on.
    PODS_REMAIN = "pods-remain";
    /// Some of the work is done; the same command carries on.
    TIMEOUT = "timeout";
    /// Some of the work is done; the same command carries on.
    UNCORDONED_MEANWHILE = "uncordoned-meanwhile";
    /// Some of the work is done; the same command carries on.
    CANCELLED = "cancelled";
    /// This machine refused something, or poolwright is at fault.
    UNWRITABLE_FILE = "unwritable-file";
    /// This machine refused something, or poolwright is at fault.
    CANNOT_LISTEN = "cannot-listen";
    /// This machine refused something, or poolwright is at fault.
    NO_RUNTIME = "no-runtime";
    /// This machine refused something, or poolwright is at fault.
    INTERNAL_ERROR = "internal-error";
}
