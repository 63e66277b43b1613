//! What becomes of each key of the documents that carry or surround a Corefile.
//!
//! A key may be listed as evaluated only if a harmful change to it shows in `diff`. When in doubt,
//! leave it out: a change to it is then called unverified.

use super::Fields;

/// A Deployment, DaemonSet or StatefulSet. Its pod has a table of its own.
#[rustfmt::skip]
pub(crate) const WORKLOAD: Fields = Fields {
    title: "the workload",
    evaluated: &[
        "kind", "spec.replicas",
    ],
    irrelevant: &[
        "metadata", "status", "spec.template", "spec.strategy", "spec.updateStrategy",
        "spec.revisionHistoryLimit", "spec.progressDeadlineSeconds", "spec.minReadySeconds",
        "spec.podManagementPolicy", "spec.serviceName", "waitForRollout", "timeouts", "dependsOn",
        "lifecycle",
    ],
    unevaluated: &[
        "metadata.namespace",
    ],
};

/// A pod or its template. Its containers and volumes are sorted one by one.
#[rustfmt::skip]
pub(crate) const POD: Fields = Fields {
    title: "the pod",
    evaluated: &[
        "kind", "metadata.labels", "spec.securityContext",
    ],
    irrelevant: &[
        "apiVersion", "metadata", "status", "spec.containers", "spec.initContainers",
        "spec.volumes", "spec.affinity", "spec.nodeSelector", "spec.tolerations",
        "spec.topologySpreadConstraints", "spec.priorityClassName", "spec.priority",
        "spec.preemptionPolicy", "spec.nodeName", "spec.schedulerName", "spec.restartPolicy",
        "spec.terminationGracePeriodSeconds", "spec.imagePullSecrets", "spec.enableServiceLinks",
        "spec.os",
    ],
    unevaluated: &[],
};

/// The container that runs CoreDNS. Its image and command line are sorted apart.
#[rustfmt::skip]
pub(crate) const CONTAINER: Fields = Fields {
    title: "the container",
    evaluated: &[
        "workingDir", "volumeMounts", "env", "envFrom", "ports", "securityContext",
        "livenessProbe", "readinessProbe",
    ],
    irrelevant: &[
        "name", "image", "command", "args", "imagePullPolicy", "resources", "resizePolicy",
        "lifecycle", "terminationMessagePath", "terminationMessagePolicy",
    ],
    unevaluated: &[
        "ports.hostPort", "ports.hostIP", "volumeMounts.subPathExpr",
        "env.valueFrom.secretKeyRef", "envFrom.secretRef", "securityContext.runAsNonRoot",
    ],
};

/// A ConfigMap or a Secret that CoreDNS mounts. The keys that it reads are evaluated as files.
#[rustfmt::skip]
pub(crate) const CONFIG_MAP: Fields = Fields {
    title: "the ConfigMap",
    evaluated: &[],
    irrelevant: &[
        "metadata", "data", "stringData", "type", "force", "fieldManager", "dependsOn",
        "lifecycle",
    ],
    unevaluated: &[
        "metadata.namespace",
    ],
};

/// A Service through which queries arrive.
#[rustfmt::skip]
pub(crate) const SERVICE: Fields = Fields {
    title: "the Service",
    evaluated: &[
        "kind", "spec.selector", "spec.ports",
    ],
    irrelevant: &[
        "metadata", "status", "spec.sessionAffinity",
    ],
    unevaluated: &[
        "metadata.name", "metadata.namespace", "spec.ports.nodePort",
    ],
};

/// The configuration values of the EKS add-on.
#[rustfmt::skip]
pub(crate) const EKS_VALUES: Fields = Fields {
    title: "the add-on's values",
    evaluated: &[
        "corefile", "replicaCount",
    ],
    irrelevant: &[
        "affinity", "nodeSelector", "tolerations", "topologySpreadConstraints",
        "priorityClassName", "annotationTopologyMode", "autoScaling", "computeType",
        "podAnnotations", "podDisruptionBudget", "podLabels", "resources",
    ],
    unevaluated: &[],
};

/// The EKS add-on itself, as each tool spells it.
#[rustfmt::skip]
pub(crate) const EKS_ADDON: Fields = Fields {
    title: "the add-on",
    evaluated: &[
        "name", "addon_name", "addonName", "AddonName", "version", "addon_version",
        "addonVersion", "AddonVersion",
    ],
    irrelevant: &[
        "configuration_values", "configurationValues", "ConfigurationValues", "configuration",
        "tags", "tags_all", "Tags", "timeouts", "depends_on", "lifecycle", "preserve",
        "before_compute", "id", "arn", "created_at", "modified_at",
    ],
    unevaluated: &[],
};

/// The resource of the CoreDNS operator.
#[rustfmt::skip]
pub(crate) const OPERATOR: Fields = Fields {
    title: "the resource",
    evaluated: &[
        "kind", "spec.corefile", "spec.version", "spec.dnsDomain",
    ],
    irrelevant: &[
        "metadata", "status",
    ],
    unevaluated: &[],
};

/// A Compose service. Its image, command line and volumes are sorted apart.
#[rustfmt::skip]
pub(crate) const COMPOSE_SERVICE: Fields = Fields {
    title: "the service",
    evaluated: &[
        "ports", "configs", "environment", "env_file", "working_dir", "scale", "deploy.replicas",
        "copies",
    ],
    irrelevant: &[
        "image", "command", "entrypoint", "volumes", "container_name", "hostname", "restart",
        "labels", "logging", "depends_on", "healthcheck", "expose", "pull_policy",
        "stop_grace_period", "mem_limit", "cpus", "deploy.resources", "deploy.restart_policy",
        "deploy.labels", "deploy.placement", "deploy.update_config",
    ],
    unevaluated: &[],
};

/// A kustomization. What the build cannot follow in these fields is reported as it goes.
#[rustfmt::skip]
pub(crate) const KUSTOMIZATION: Fields = Fields {
    title: "the kustomization",
    evaluated: &[],
    irrelevant: &[
        "apiVersion", "kind", "metadata", "resources", "bases", "components", "patches",
        "patchesStrategicMerge", "patchesJson6902", "configMapGenerator", "secretGenerator",
        "generatorOptions", "namespace", "namePrefix", "nameSuffix", "labels", "commonLabels",
        "commonAnnotations", "images", "replicas", "replacements", "vars", "transformers",
        "generators", "validators", "helmCharts", "helmChartInflationGenerator", "helmGlobals",
        "configurations", "buildMetadata", "sortOptions",
    ],
    unevaluated: &[],
};

/// The `spec` of a Flux Kustomization.
#[rustfmt::skip]
pub(crate) const FLUX_KUSTOMIZATION: Fields = Fields {
    title: "the Flux Kustomization",
    evaluated: &[],
    irrelevant: &[
        "path", "postBuild", "patches", "patchesStrategicMerge", "patchesJson6902", "images",
        "components", "targetNamespace", "namePrefix", "nameSuffix", "commonMetadata", "interval",
        "retryInterval", "timeout", "wait", "prune", "force", "dependsOn", "healthChecks",
        "healthCheckExprs", "decryption", "deletionPolicy", "replicas", "commonLabels",
        "commonAnnotations",
    ],
    unevaluated: &[],
};
