FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked

# The image has no Postgres of its own: set PUBGATE_DATABASE_URL.
FROM debian:bookworm-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates curl \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --system --uid 10001 pubgate \
 && install -d -o pubgate -m 700 /var/lib/pubgate
COPY --from=build /src/target/release/pubgate /usr/local/bin/
COPY LICENSE NOTICE /usr/share/doc/pubgate/
USER pubgate
ENV PUBGATE_DATA_DIR=/var/lib/pubgate PUBGATE_LISTEN=0.0.0.0:8080
VOLUME /var/lib/pubgate
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s CMD ["curl", "-fsS", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["pubgate"]
CMD ["serve"]
