# `sluice image` needs no Dockerfile. This one is for a platform that asks for one, or for a base with other programs.
#   docker build --build-arg SLUICE_SOURCE=... -t sales .
FROM golang:1.26 AS build
ARG SLUICE_SOURCE
WORKDIR /project
COPY . .
RUN sh ci/install-sluice.sh /usr/local/bin
RUN sluice build pipelines/sales.yaml -o bin/sales
RUN mkdir -p /rootfs/data && mkdir -m 1777 /rootfs/tmp && chown 65532:65532 /rootfs/data

FROM scratch
COPY --from=build /rootfs/ /
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /project/bin/sales /usr/local/bin/sales
USER 65532:65532
WORKDIR /data
VOLUME /tmp
ENTRYPOINT ["/usr/local/bin/sales"]
