//! The EKS add-on's values, wherever they are kept.

mod common;

use common::{all, as_saved, marked, one, zones};
use coreplan_syntax::Grade;
use serde_json::json;

const VALUES: &str = r#"{"replicaCount": 3, "corefile": ".:53 {\n  ready\n  cach 5\n}\n"}"#;

#[test]
fn each_tool_gives_the_corefile_and_the_release() {
    let version = "v1.11.4-eksbuild.2";
    for (file, release) in [
        (VALUES.to_string(), "1.14.7"),
        ("corefile: |\n  .:53 {\n    cach 5\n  }\n".into(), "1.14.7"),
        (
            format!(
                "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\naddons:\n- name: vpc-cni\n- name: coredns\n  version: {version}\n  configurationValues: |-\n    {VALUES}\n"
            ),
            "1.11.4",
        ),
        (
            format!(
                "Resources:\n  Dns:\n    Type: AWS::EKS::Addon\n    Properties:\n      AddonName: coredns\n      ClusterName: !Ref Cluster\n      AddonVersion: {version}\n      ConfigurationValues: !Sub '{VALUES}'\n"
            ),
            "1.11.4",
        ),
        (
            format!(
                "resources:\n  dns:\n    type: aws:eks:Addon\n    properties:\n      addonName: coredns\n      addonVersion: {version}\n      configurationValues:\n        fn::toJSON: {VALUES}\n"
            ),
            "1.11.4",
        ),
        (
            json!({"addon": {"addonName": "coredns", "addonVersion": version, "configurationValues": VALUES}})
                .to_string(),
            "1.11.4",
        ),
    ] {
        for file in as_saved(&file) {
            let found = one(&[("a.yaml", &file)], json!({}));
            assert_eq!(marked(&found, Grade::Fatal), ["cach"], "{file}");
            assert_eq!((found.platform.unwrap().spec.name, &*found.release.release.to_string()), ("eks", release));
        }
    }
}

#[test]
fn values_without_a_corefile_mean_the_stock() {
    let values = [("-", r#"{"replicaCount": 3}"#)];
    assert_eq!(zones(&one(&values, json!({"platform": "eks"}))), [".:53"]);
    assert!(all(&values, json!({})).is_empty());
}

#[test]
fn computed_values_are_not_taken_for_the_stock() {
    let file = "Properties:\n  AddonName: coredns\n  ConfigurationValues: !Ref Values\n";
    let text = one(&[("stack.yaml", file)], json!({})).text();
    assert_eq!(text.text().holes.len(), 1);
    assert_eq!(text.first_line().start().0, 3);
}

#[test]
fn the_version_of_the_cluster_gives_the_release() {
    let addon = "resource \"aws_eks_addon\" \"a\" {\n addon_name = \"coredns\"\n cluster_name = aws_eks_cluster.east.name\n}\n";
    let cluster = |name, version| {
        format!(
            "resource \"aws_eks_cluster\" \"{name}\" {{\n name = \"{name}\"\n version = \"{version}\"\n}}\n"
        )
    };
    for (name, file) in [
        ("main.tf", cluster("west", "1.33") + &cluster("east", "1.27") + addon),
        ("main.tf", format!("module \"eks\" {{\n source = \"terraform-aws-modules/eks/aws\"\n cluster_version = 1.27\n}}\n{addon}")),
        ("a.yaml", "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {version: '1.27'}\naddons:\n- name: coredns\n".into()),
        ("a.yaml", "Resources:\n  Cluster:\n    Type: AWS::EKS::Cluster\n    Properties: {Version: '1.27'}\n  Dns:\n    Properties: {AddonName: coredns, ClusterName: !Ref Cluster}\n".into()),
    ] {
        assert_eq!(one(&[(name, &file)], json!({})).release.release.to_string(), "1.10.1", "{file}");
    }
}
