import type { Draft } from "../state/workspace";
import aks from "./aks.yaml?raw";
import cluster from "./cluster.yaml?raw";
import eks from "./eks.yaml?raw";
import faulty from "./faulty.Corefile?raw";
import k3s from "./k3s.yaml?raw";
import kubeadm from "./kubeadm.Corefile?raw";
import leaky from "./leaky.Corefile?raw";
import office from "./office.overlay?raw";
import old from "./old.Corefile?raw";
import policies from "./policies.yaml?raw";
import stale from "./stale.Corefile?raw";

export interface Example {
  title: string;
  summary: string;
  workspace: Draft;
}

const file = (name: string, text: string) => ({ name, text, isExample: true });

export const SAMPLE_CLUSTER = file("cluster.yaml", cluster);
export const SAMPLE_OVERLAY = file("office.overlay", office);

export const FIRST_EXAMPLE: Example = {
  title: "A hosts block that breaks the cluster",
  summary: "Two small additions to the stock Corefile, with their fixes.",
  workspace: {
    files: [file("Corefile", faulty), SAMPLE_CLUSTER, SAMPLE_OVERLAY, file("before/Corefile", kubeadm)],
    question: { name: "web.apps.test" },
  },
};

export const EXAMPLES: Example[] = [
  FIRST_EXAMPLE,
  {
    title: "The upstreams go silent",
    summary: "How long the cache carries clients through an outage, and how long they wait.",
    workspace: {
      files: [file("Corefile", stale)],
      view: "outage",
      question: { name: "db.corp.internal" },
      outage: { failing: ["10.0.0.53:53", "10.0.0.54:53"], at: 90 },
    },
  },
  {
    title: "Internal names that leak",
    summary: "One policy is proved for every name, and another has a counter-example.",
    workspace: {
      files: [file("Corefile", leaky), file("coreplan-test.yaml", policies)],
      view: "policies",
      question: { name: "db.corp.internal" },
    },
  },
  {
    title: "k3s: rewrite to the ingress",
    summary: "A coredns-custom ConfigMap over the platform's own Corefile.",
    workspace: {
      files: [file("coredns-custom.yaml", k3s), SAMPLE_CLUSTER],
      platform: "k3s",
      question: { name: "git.dev.example.test" },
    },
  },
  {
    title: "AKS: a stub zone",
    summary: "A server block that takes a name away from a rewrite.",
    workspace: {
      files: [file("coredns-custom.yaml", aks), SAMPLE_CLUSTER],
      platform: "aks",
      question: { name: "wiki.corp.internal" },
    },
  },
  {
    title: "EKS: add-on values",
    summary: "An overlay merged into the add-on's configuration.",
    workspace: {
      files: [file("values.yaml", eks), SAMPLE_OVERLAY],
      platform: "eks",
      view: "merge",
      question: { name: "db.corp.internal" },
    },
  },
  {
    title: "An old Corefile to migrate",
    summary: "From CoreDNS 1.3.1 to the newest release.",
    workspace: { files: [file("Corefile", old)], coredns: "1.3.1", view: "migrate", question: { name: "example.org" } },
  },
  {
    title: "An empty Corefile",
    summary: "Paste your own.",
    workspace: { files: [{ name: "Corefile", text: "" }], question: { name: "example.org" } },
  },
];
