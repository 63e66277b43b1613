//! The values published under `kubernetes/`.

use coreplan_syntax::Need;

use super::question::Question;
use super::view::View;
use super::{CLIENT_LABELS_ANYWHERE, Kubernetes, NAME_LABELS, NO_WILDCARDS, POD_LABELS, Pods};
use crate::server::{Exchange, Halt, Request};

pub fn value(
    settings: &Kubernetes,
    label: &str,
    exchange: &Exchange,
    request: &Request,
) -> Result<Option<String>, Halt> {
    let view = View::new(settings, exchange.servers);
    let zone = settings
        .zones
        .longest(request.name())
        .map(|zone| zone.name.as_str())
        .filter(|_| view.has(&NAME_LABELS));
    // Where they have no zone, older releases take off one label.
    let last_label = || {
        crate::dns::name::ancestors(request.name())
            .filter(|name| *name != ".")
            .last()
            .unwrap_or(".")
    };
    let zone = zone.or_else(|| (!view.has(&CLIENT_LABELS_ANYWHERE)).then(last_label));
    let question = zone.map(|zone| Question::parse(request.name(), zone, false, settings.zonal));
    if let Some(label) = label.strip_prefix("client-") {
        let is_published = view.has(&CLIENT_LABELS_ANYWHERE) || matches!(question, Some(Some(_)));
        return if is_published {
            about_client(view, label, exchange)
        } else {
            Ok(None)
        };
    }
    let question = match question {
        Some(Some(question)) => question,
        Some(None) if label == "parse-error" => return Ok(Some("invalid query name".into())),
        _ => return Ok(None),
    };
    let any = if question.kind.is_empty() || view.has(&NO_WILDCARDS) {
        ""
    } else {
        "*"
    };
    let (port, protocol) = question.ports.0.unwrap_or((any, any));
    let value = match label {
        "port-name" => port,
        "protocol" => protocol,
        "endpoint" => question.endpoint,
        "service" => question.service,
        "namespace" => question.namespace,
        "kind" => question.kind,
        "zone" if settings.zonal => &question.zone,
        _ => return Ok(None),
    };
    Ok(Some(value.into()))
}

fn about_client(view: View, label: &str, exchange: &Exchange) -> Result<Option<String>, Halt> {
    if view.is_guessing() && view.settings.pods == Pods::Verified {
        return Err(Halt::Unknown(Need::new(
            "the client's Pod",
            "--cluster FILE",
        )));
    }
    Ok(view
        .pods_at(exchange.client)
        .next()
        .and_then(|pod| match label {
            "namespace" => Some(pod.namespace.clone()),
            "pod-name" => Some(pod.name.clone()),
            _ => pod
                .labels
                .get(
                    label
                        .strip_prefix("label/")
                        .filter(|_| view.has(&POD_LABELS))?,
                )
                .cloned(),
        }))
}
