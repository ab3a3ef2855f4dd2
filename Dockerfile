FROM node:26-bookworm-slim AS node

FROM rust:1.100-slim-bookworm AS build
# Node.js bundles the web page, and links to libatomic.
COPY --from=node /usr/local /opt/node
ENV PATH=/opt/node/bin:$PATH
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends libatomic1 \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target \
    cargo install --locked --path . --root /out

FROM debian:bookworm-slim
# curl serves the health check. Debian drops superseded versions, so a pinned one would soon break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends curl tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --no-log-init --home-dir /var/lib/hazefield --shell /usr/sbin/nologin hazefield \
    && install -d -o hazefield -g hazefield -m 0700 /var/lib/hazefield
COPY --from=build /out/bin/hazefield /usr/local/bin/hazefield
USER 10001:10001
ENV HAZEFIELD_DATA_DIR=/var/lib/hazefield HAZEFIELD_LISTEN=0.0.0.0:8080
EXPOSE 8080
ENTRYPOINT ["hazefield"]
CMD ["serve"]
