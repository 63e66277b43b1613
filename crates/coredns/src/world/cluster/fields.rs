//! The fields that are read of the objects that a cluster has most of, so that a large dump can leave out the rest.

/// A key of an object.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub name: &'static str,
    /// The keys that are read of its value or, if that is a list, of each item. With `None`, all of it is read.
    pub inner: Option<&'static [Field]>,
}

impl Field {
    pub const fn whole(name: &'static str) -> Self {
        Self { name, inner: None }
    }

    pub const fn part(name: &'static str, inner: &'static [Field]) -> Self {
        Self {
            name,
            inner: Some(inner),
        }
    }
}

const METADATA: Field = Field::part(
    "metadata",
    &[
        Field::whole("name"),
        Field::whole("namespace"),
        Field::whole("labels"),
        Field::whole("deletionTimestamp"),
    ],
);

pub(super) const POD: &[Field] = &[
    METADATA,
    Field::part(
        "spec",
        &[
            Field::whole("dnsPolicy"),
            Field::whole("dnsConfig"),
            Field::whole("hostNetwork"),
            Field::whole("hostAliases"),
        ],
    ),
    Field::part(
        "status",
        &[
            Field::whole("phase"),
            Field::whole("podIP"),
            Field::whole("podIPs"),
        ],
    ),
];

/// An endpoint of an EndpointSlice, or an address of an Endpoints object.
const ENDPOINT: &[Field] = &[
    Field::whole("addresses"),
    Field::whole("ip"),
    Field::whole("hostname"),
    Field::whole("zone"),
    Field::part("conditions", &[Field::whole("ready")]),
    Field::part("targetRef", &[Field::whole("name")]),
];

pub(super) const ENDPOINT_SLICE: &[Field] = &[
    METADATA,
    Field::whole("addressType"),
    Field::whole("ports"),
    Field::part("endpoints", ENDPOINT),
];

pub(super) const ENDPOINTS: &[Field] = &[
    METADATA,
    Field::part(
        "subsets",
        &[Field::whole("ports"), Field::part("addresses", ENDPOINT)],
    ),
];
