FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /out/yesonce ./cmd/yesonce

FROM debian:bookworm-slim
# Postgres's major version is named, because a volume made by one version needs that version.
# Debian would also make a cluster of its own, which nothing here uses.
RUN mkdir -p /etc/postgresql-common/createcluster.d \
 && echo 'create_main_cluster = false' > /etc/postgresql-common/createcluster.d/none.conf \
 && apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ca-certificates curl postgresql-15 tini \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --user-group --create-home --shell /usr/sbin/nologin yesonce \
 && install -d -o yesonce -g yesonce -m 0700 /data
COPY --from=build /out/yesonce /usr/local/bin/yesonce

USER 10001:10001
WORKDIR /home/yesonce
ENV YESONCE_DATA_DIR=/data YESONCE_LISTEN=0.0.0.0:8080
VOLUME /data
EXPOSE 8080
HEALTHCHECK --start-period=60s CMD ["curl", "-fsS", "-o", "/dev/null", "http://127.0.0.1:8080/readyz"]
# tini reaps what command tools leave behind.
ENTRYPOINT ["tini", "--", "yesonce"]
CMD ["serve"]
