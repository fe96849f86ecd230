//! # Errors
//!
//! These codes say why a whole operation failed. The exit status is the command line's.

codes! {
    /// An argument is missing, or cannot be used together with the others.
    ///
    /// Exit status: 2.
    INVALID_ARGUMENT = "invalid-argument";

    /// A request from Python or JavaScript has an unknown field or a value of the wrong type.
    ///
    /// Exit status: 2.
    INVALID_REQUEST = "invalid-request";

    /// The command works only on a live cluster, and was given a file.
    ///
    /// Exit status: 2.
    NEEDS_CLUSTER = "needs-cluster";

    /// A migration has no terminal on which to ask for confirmation, and `--yes` was not given.
    ///
    /// Exit status: 2.
    NEEDS_CONFIRMATION = "needs-confirmation";

    /// The name of an object, a pool, a node group or a context is empty or malformed.
    ///
    /// Exit status: 2.
    INVALID_NAME = "invalid-name";

    /// A Kubernetes quantity is malformed or out of range. The exit status is 1 if the resizer read
    /// it from the cluster.
    ///
    /// Exit status: 2.
    INVALID_QUANTITY = "invalid-quantity";

    /// A label selector is malformed.
    ///
    /// Exit status: 2.
    INVALID_SELECTOR = "invalid-selector";

    /// A duration is not written like `90s` or `1h30m`, or is too short for its purpose.
    ///
    /// Exit status: 2.
    INVALID_DURATION = "invalid-duration";

    /// A time is not written in RFC 3339 format.
    ///
    /// Exit status: 2.
    INVALID_TIME = "invalid-time";

    /// The cluster autoscaler's version is not written like `1.34` or `1.34.2`.
    ///
    /// Exit status: 2.
    INVALID_VERSION = "invalid-version";

    /// The pool label is not a valid label key.
    ///
    /// Exit status: 2.
    INVALID_POOL_LABEL = "invalid-pool-label";

    /// An address to listen on is not written like `127.0.0.1:8080` or `:8080`.
    ///
    /// Exit status: 2.
    INVALID_ADDRESS = "invalid-address";

    /// A discount is negative, or is not below 100 percent.
    ///
    /// Exit status: 2.
    INVALID_DISCOUNT = "invalid-discount";

    /// An autoscaler flag given to `blockers` is not a scale-down flag of that version, or its
    /// value cannot be read.
    ///
    /// Exit status: 2.
    INVALID_FLAG = "invalid-flag";

    /// A taint is malformed, or none was given.
    ///
    /// Exit status: 2.
    INVALID_TAINT = "invalid-taint";

    /// One edit asks for two changes to a taint that contradict each other.
    ///
    /// Exit status: 2.
    CONFLICTING_TAINTS = "conflicting-taints";

    /// A node already has the taint with another value, and `--overwrite` was not given.
    ///
    /// Exit status: 2.
    TAINT_EXISTS = "taint-exists";

    /// A node condition is malformed, or not exactly one was given.
    ///
    /// Exit status: 2.
    INVALID_CONDITION = "invalid-condition";

    /// The condition's type belongs to the kubelet, and `--force` was not given.
    ///
    /// Exit status: 2.
    KUBELET_CONDITION = "kubelet-condition";

    /// No node is in the named pool, or a target pool's name looks like a misspelling of another.
    ///
    /// Exit status: 2.
    UNKNOWN_POOL = "unknown-pool";

    /// The same pool was named both as one to cordon and as one to prefer.
    ///
    /// Exit status: 2.
    SAME_POOL = "same-pool";

    /// No node has the given name or matches the given selector.
    ///
    /// Exit status: 2.
    UNKNOWN_NODE = "unknown-node";

    /// The snapshot has no pod of the given name.
    ///
    /// Exit status: 2.
    UNKNOWN_POD = "unknown-pod";

    /// No operation has the given id, perhaps because it was already undone.
    ///
    /// Exit status: 2.
    UNKNOWN_OPERATION = "unknown-operation";

    /// The Deployment to resize does not exist.
    ///
    /// Exit status: 2.
    UNKNOWN_DEPLOYMENT = "unknown-deployment";

    /// The Deployment to resize has no container of the given name.
    ///
    /// Exit status: 2.
    UNKNOWN_CONTAINER = "unknown-container";

    /// The resizer's ConfigMap does not exist, or has no `NannyConfiguration` key.
    ///
    /// Exit status: 2.
    UNKNOWN_CONFIG_MAP = "unknown-config-map";

    /// There are no node groups to rank, as none was given and the input shows none.
    ///
    /// Exit status: 2.
    NO_GROUPS = "no-groups";

    /// A file cannot be opened or read.
    ///
    /// Exit status: 2.
    UNREADABLE_FILE = "unreadable-file";

    /// A file is not UTF-8 or UTF-16 text.
    ///
    /// Exit status: 2.
    INVALID_ENCODING = "invalid-encoding";

    /// A dump is not valid JSON.
    ///
    /// Exit status: 2.
    INVALID_JSON = "invalid-json";

    /// An object in a dump has a field whose type or value is wrong.
    ///
    /// Exit status: 2.
    INVALID_OBJECT = "invalid-object";

    /// A document has no `kind`, so it is not a Kubernetes object.
    ///
    /// Exit status: 2.
    NOT_KUBERNETES = "not-kubernetes";

    /// A dump or a configuration is empty.
    ///
    /// Exit status: 2.
    EMPTY_INPUT = "empty-input";

    /// A dump ends before it is complete.
    ///
    /// Exit status: 2.
    TRUNCATED_INPUT = "truncated-input";

    /// The input is a table printed by kubectl, not the objects in JSON or YAML.
    ///
    /// Exit status: 2.
    KUBECTL_TABLE = "kubectl-table";

    /// The input is a Helm template that has not been rendered.
    ///
    /// Exit status: 2.
    UNRENDERED_TEMPLATE = "unrendered-template";

    /// The input cannot be read because copying left a Markdown fence or a no-break space in it.
    ///
    /// Exit status: 2.
    PASTED_TEXT = "pasted-text";

    /// The input is past one of the size limits. Priorities that are too large get a finding of
    /// severity error with this code.
    ///
    /// Exit status: 2.
    INPUT_TOO_LARGE = "input-too-large";

    /// The input is in a format from a later release of poolwright.
    ///
    /// Exit status: 2.
    NEWER_FORMAT = "newer-format";

    /// The input holds none of the objects that the question needs.
    ///
    /// Exit status: 2.
    MISSING_OBJECTS = "missing-objects";

    /// A namespace selector was given, but the input lacks the Namespace of some of its pods.
    ///
    /// Exit status: 2.
    NAMESPACE_MISSING = "namespace-missing";

    /// A configuration file has a key or a value that is not allowed.
    ///
    /// Exit status: 2.
    INVALID_CONFIG = "invalid-config";

    /// A cost-manager configuration asks for spot-migrator with a cloud provider that it does not have.
    ///
    /// Exit status: 2.
    UNSUPPORTED_CONTROLLER = "unsupported-controller";

    /// The eviction webhook's files hold no certificate, no key, or two that do not match.
    ///
    /// Exit status: 2.
    INVALID_CERTIFICATE = "invalid-certificate";

    /// `rebalance` could not reserve spot nodes that lower the bill, so it moved no pod.
    ///
    /// Exit status: 1.
    NOT_RESERVED = "not-reserved";

    /// A pass of `rebalance` has braked, and the controller makes no other until somebody has looked.
    ///
    /// Exit status: 3.
    REBALANCE_STOPPED = "rebalance-stopped";

    /// A resizer's settings are missing, out of range or in conflict with each other.
    ///
    /// Exit status: 2.
    INVALID_RESIZER = "invalid-resizer";

    /// A price file has a header, a row or a value that cannot be used.
    ///
    /// Exit status: 2.
    INVALID_PRICES = "invalid-prices";

    /// The text is not a kubelet's reply to `/configz`.
    ///
    /// Exit status: 2.
    INVALID_KUBELET_CONFIG = "invalid-kubelet-config";

    /// The kubeconfig cannot be used, or there is none and the program is not running in a pod.
    ///
    /// Exit status: 2.
    INVALID_KUBECONFIG = "invalid-kubeconfig";

    /// Fetching prices needs an API key or an access token, and neither was given.
    ///
    /// Exit status: 2.
    NO_CREDENTIALS = "no-credentials";

    /// A JavaScript program used a snapshot after calling its `free()` method.
    ///
    /// Exit status: none.
    FREED = "freed";

    /// The migration's plan has errors, so nothing was changed.
    ///
    /// Exit status: 3.
    MIGRATION_BLOCKED = "migration-blocked";

    /// The priority ConfigMap needs an edit, but is marked immutable.
    ///
    /// Exit status: 3.
    IMMUTABLE_CONFIG_MAP = "immutable-config-map";

    /// The priorities cannot be edited safely as they are written, for example because a YAML alias
    /// shares the rule.
    ///
    /// Exit status: 3.
    UNEDITABLE_PRIORITIES = "uneditable-priorities";

    /// The API server or the Billing Catalog could not be reached, or did not answer in time.
    ///
    /// Exit status: 1.
    UNREACHABLE = "unreachable";

    /// The API server refused the credentials, or they could not be obtained.
    ///
    /// Exit status: 1.
    UNAUTHORIZED = "unauthorized";

    /// The user lacks a permission that the operation needs.
    ///
    /// Exit status: 1.
    FORBIDDEN = "forbidden";

    /// The API server does not have an object or a resource that the operation needs.
    ///
    /// Exit status: 1.
    NOT_FOUND = "not-found";

    /// A write kept conflicting with somebody else's changes to the same object.
    ///
    /// Exit status: 1.
    CONFLICT = "conflict";

    /// The API server answered with some other error, or with a reply that could not be understood.
    ///
    /// Exit status: 1.
    API_ERROR = "api-error";

    /// The resizer may set only requests, and the new request would be above the container's limit.
    ///
    /// Exit status: 1.
    REQUEST_ABOVE_LIMIT = "request-above-limit";

    /// The resizer was told to count nodes from the API server's metrics, and those hold no such
    /// count.
    ///
    /// Exit status: 1.
    NO_METRICS = "no-metrics";

    /// Prometheus refused a query, or what answered is not its query API.
    ///
    /// Exit status: 1.
    PROMETHEUS_REFUSED = "prometheus-refused";

    /// The Billing Catalog answered with an HTTP error.
    ///
    /// Exit status: 1.
    CATALOG_REFUSED = "catalog-refused";

    /// The Billing Catalog's pages cannot be read, never end, or hold no known rate.
    ///
    /// Exit status: 1.
    INVALID_CATALOG = "invalid-catalog";

    /// Some objects were changed and others could not be. Running the same command again finishes
    /// the work.
    ///
    /// Exit status: 1.
    PARTLY_DONE = "partly-done";

    /// The drain moved what it could, but some pods could not be moved.
    ///
    /// Exit status: 1.
    PODS_REMAIN = "pods-remain";

    /// The migration did not finish before its deadline. Running the same command again continues
    /// it.
    ///
    /// Exit status: 1.
    TIMEOUT = "timeout";

    /// A drain's `--deadline` had passed, so it began no further batch.
    ///
    /// Exit status: 1.
    DEADLINE = "deadline";

    /// The run could not renew its Lease in time and another run took its turn, so it stopped.
    ///
    /// Exit status: 1.
    TURN_LOST = "turn-lost";

    /// Somebody uncordoned a node during the drain, so the drain stopped.
    ///
    /// Exit status: 1.
    UNCORDONED_MEANWHILE = "uncordoned-meanwhile";

    /// The operation was interrupted or cancelled, or its confirmation was declined.
    ///
    /// Exit status: 1.
    CANCELLED = "cancelled";

    /// A file or the standard output cannot be written.
    ///
    /// Exit status: 1.
    UNWRITABLE_FILE = "unwritable-file";

    /// The controllers cannot listen on the address given for probes and metrics.
    ///
    /// Exit status: 1.
    CANNOT_LISTEN = "cannot-listen";

    /// The operating system refused to start the threads that poolwright needs.
    ///
    /// Exit status: 1.
    NO_RUNTIME = "no-runtime";

    /// Something went wrong inside poolwright, which is a bug to report.
    ///
    /// Exit status: 1.
    INTERNAL_ERROR = "internal-error";

    /// The target pools did not get the nodes that the pods need in time. If no pod had moved yet,
    /// everything was put back.
    ///
    /// Exit status: 1.
    NO_CAPACITY = "no-capacity";

    /// A replacement pod crashed, could not pull its image, was lost, or was not Ready in time, so
    /// no more pods were evicted.
    ///
    /// Exit status: 1.
    REPLACEMENT_UNHEALTHY = "replacement-unhealthy";

    /// Nodes kept joining the pools that were being emptied, so the migration stopped.
    ///
    /// Exit status: 1.
    OLD_POOL_GROWS = "old-pool-grows";

    /// The cluster has changed, so that the plan would now do more harm than was approved. A finding with this code names each difference.
    ///
    /// Exit status: 3.
    PLAN_CHANGED = "plan-changed";

    /// `optimize` was asked for a plan, but the pools should be left as they are. No file is written.
    ///
    /// Exit status: 3.
    NOTHING_TO_PLAN = "nothing-to-plan";

    /// The plan was made on another cluster.
    ///
    /// Exit status: 3.
    WRONG_CLUSTER = "wrong-cluster";

    /// The plan's file is damaged, or a newer poolwright wrote it.
    ///
    /// Exit status: 2.
    INVALID_PLAN = "invalid-plan";

    /// `finish` found that the operation is still running, or has pods left to move.
    ///
    /// Exit status: 3.
    NOT_FINISHED = "not-finished";

    /// The command that a drain runs for each emptied node has failed.
    ///
    /// Exit status: 1.
    AFTER_NODE_FAILED = "after-node-failed";

    /// A machine type is not known, or a filter of machine types leaves none.
    ///
    /// Exit status: 2.
    UNKNOWN_MACHINE_TYPE = "unknown-machine-type";

    /// There are no rates for a region, or the nodes do not tell theirs.
    ///
    /// Exit status: 2.
    UNKNOWN_REGION = "unknown-region";

    /// The inputs are from different clusters, which cannot be read as one. `fleet` reports on
    /// each.
    ///
    /// Exit status: 2.
    SEVERAL_CLUSTERS = "several-clusters";
}
