FROM rust:1.95-alpine AS build
RUN apk add --no-cache musl-dev
WORKDIR /source
COPY Cargo.toml Cargo.lock ./
COPY benches benches
COPY crates crates
COPY xtask xtask
RUN cargo install --locked --profile dist --path crates/cli --root /usr/local

FROM alpine:3.22
# git is for --base, and kubectl for Jobs that edit the live ConfigMap. A mounted checkout belongs to another user.
RUN apk add --no-cache git kubectl && git config --system --add safe.directory '*'
COPY --from=build /usr/local/bin/coreplan /usr/local/bin/coreplan
COPY LICENSE /usr/share/licenses/coreplan/LICENSE
USER 65532:65532
WORKDIR /work
ENTRYPOINT ["coreplan"]
