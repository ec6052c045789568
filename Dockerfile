# The controller's image, like the one that `make push` makes without Docker: one static program.
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN make static-controller

FROM scratch
COPY --from=build /source/dist/linux-*/podwright-controller /podwright-controller
USER 65532:65532
ENTRYPOINT ["/podwright-controller"]
