# The controller's image: no shell, and not root.
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --release --package podwright-controller

FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /source/target/release/podwright-controller /podwright-controller
USER 65532:65532
ENTRYPOINT ["/podwright-controller"]
