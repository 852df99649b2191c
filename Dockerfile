# Adds the module and the tool to an official Debian-based image of Redis or Valkey. See docs/install.md.
ARG SERVER=redis:8

# What is built on Debian 12 also loads in the images that are based on a later Debian.
FROM rust:1.100-slim-bookworm AS build
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libclang-dev \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /src
COPY . .
RUN cargo build --release --locked
# A published port does not reach a server that listens only on the container's loopback.
RUN sed '/^# Only this machine/d; /^bind /d' redis.conf.example >redis.conf

FROM $SERVER
COPY --from=build /src/target/release/librankboard.so /usr/lib/rankboard/
COPY --from=build /src/target/release/rankboard /usr/local/bin/
COPY --from=build /src/redis.conf /etc/rankboard/
# Given a .conf file, each image's entrypoint starts its own server. The file is not named in CMD, because
# any option given to `docker run` would replace it, and the server would start without the module and its AOF.
ENTRYPOINT ["docker-entrypoint.sh", "/etc/rankboard/redis.conf"]
CMD []
