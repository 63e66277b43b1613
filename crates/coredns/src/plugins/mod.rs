//! Every plugin that any release has had, named as in CoreDNS. Execution order is in `data/releases.txt`.

use crate::spec::PluginSpec;

pub mod acl;
pub mod any;
pub mod auto;
pub mod autopath;
pub mod azure;
pub mod bind;
pub mod bufsize;
pub mod cache;
pub mod cancel;
pub mod chaos;
pub mod clouddns;
pub mod debug;
pub mod dns64;
pub mod dnssec;
pub mod dnstap;
pub mod dynupdate;
pub mod erratic;
pub mod errors;
pub mod etcd;
pub mod federation;
pub mod file;
pub mod forward;
pub mod geoip;
pub mod grpc;
pub mod grpc_server;
pub mod header;
pub mod health;
pub mod hosts;
pub mod https;
pub mod https3;
pub mod k8s_external;
pub mod kubernetes;
mod listener_limits;
pub mod loadbalance;
pub mod local;
pub mod log;
pub mod r#loop;
pub mod metadata;
pub mod minimal;
pub mod multisocket;
pub mod nomad;
pub mod nsid;
pub mod on;
pub mod out_of_tree;
pub mod pprof;
pub mod prometheus;
pub mod proxy;
pub mod proxyproto;
pub mod quic;
pub mod ready;
pub mod reload;
pub mod remote_zones;
pub mod reverse;
pub mod rewrite;
pub mod rewrites;
pub mod root;
pub mod route53;
pub mod secondary;
pub mod shed;
pub mod shutdown;
pub mod sign;
pub mod siit;
pub mod startup;
pub mod template;
pub mod timeouts;
pub mod tls;
pub mod trace;
pub mod transfer;
pub mod tsig;
pub mod view;
pub mod whoami;

pub const ALL: &[&PluginSpec] = &[
    &acl::SPEC,
    &any::SPEC,
    &auto::SPEC,
    &autopath::SPEC,
    &azure::SPEC,
    &bind::SPEC,
    &bufsize::SPEC,
    &cache::SPEC,
    &cancel::SPEC,
    &chaos::SPEC,
    &clouddns::SPEC,
    &debug::SPEC,
    &dns64::SPEC,
    &dnssec::SPEC,
    &dnstap::SPEC,
    &dynupdate::SPEC,
    &erratic::SPEC,
    &errors::SPEC,
    &etcd::SPEC,
    &federation::SPEC,
    &file::SPEC,
    &forward::SPEC,
    &geoip::SPEC,
    &grpc::SPEC,
    &grpc_server::SPEC,
    &header::SPEC,
    &health::SPEC,
    &hosts::SPEC,
    &https::SPEC,
    &https3::SPEC,
    &k8s_external::SPEC,
    &kubernetes::SPEC,
    &loadbalance::SPEC,
    &local::SPEC,
    &log::SPEC,
    &r#loop::SPEC,
    &metadata::SPEC,
    &minimal::SPEC,
    &multisocket::SPEC,
    &nomad::SPEC,
    &nsid::SPEC,
    &on::SPEC,
    &pprof::SPEC,
    &prometheus::SPEC,
    &proxy::SPEC,
    &proxyproto::SPEC,
    &quic::SPEC,
    &ready::SPEC,
    &reload::SPEC,
    &reverse::SPEC,
    &rewrite::SPEC,
    &root::SPEC,
    &route53::SPEC,
    &secondary::SPEC,
    &shed::SPEC,
    &shutdown::SPEC,
    &sign::SPEC,
    &siit::SPEC,
    &startup::SPEC,
    &template::SPEC,
    &timeouts::SPEC,
    &tls::SPEC,
    &trace::SPEC,
    &transfer::SPEC,
    &tsig::SPEC,
    &view::SPEC,
    &whoami::SPEC,
];

pub fn find(name: &str) -> Option<&'static PluginSpec> {
    ALL.iter().copied().find(|spec| spec.name == name)
}
