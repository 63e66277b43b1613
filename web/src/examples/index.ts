import type { Draft, File } from "../state/workspace";
import aks from "./aks.yaml?raw";
import cluster from "./cluster.yaml?raw";
import eks from "./eks.yaml?raw";
import faulty from "./faulty.Corefile?raw";
import k3s from "./k3s.yaml?raw";
import kubeadm from "./kubeadm.Corefile?raw";
import office from "./office.overlay?raw";
import old from "./old.Corefile?raw";

export const SAMPLE_CLUSTER: File = { name: "cluster.yaml", text: cluster, role: "cluster" };
export const SAMPLE_OVERLAY: File = { name: "office.overlay", text: office, role: "overlay" };

const configuration = (name: string, text: string): File => ({ name, text, role: "configuration" });

export const FIRST_EXAMPLE: Draft = {
  files: [
    configuration("Corefile", faulty),
    SAMPLE_CLUSTER,
    SAMPLE_OVERLAY,
    { name: "before/Corefile", text: kubeadm, role: "baseline" },
  ],
  question: { name: "web.apps.test" },
};

export const EXAMPLES: Record<string, Draft> = {
  "A hosts block that breaks the cluster": FIRST_EXAMPLE,
  "k3s: rewrite to the ingress": {
    files: [configuration("coredns-custom.yaml", k3s), SAMPLE_CLUSTER],
    platform: "k3s",
    question: { name: "git.dev.example.test" },
  },
  "AKS: a stub zone": {
    files: [configuration("coredns-custom.yaml", aks), SAMPLE_CLUSTER],
    platform: "aks",
    question: { name: "wiki.corp.internal" },
  },
  "EKS: add-on values": {
    files: [configuration("values.yaml", eks), SAMPLE_OVERLAY],
    platform: "eks",
    view: "merge",
    question: { name: "db.corp.internal" },
  },
  "An old Corefile to migrate": {
    files: [configuration("Corefile", old)],
    coredns: "1.3.1",
    view: "migrate",
    question: { name: "example.org" },
  },
  "An empty Corefile": { files: [configuration("Corefile", "")], question: { name: "example.org" } },
};
