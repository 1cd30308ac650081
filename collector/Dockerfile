# docker build -t otel-journal-collector collector
# Untested: the project's tests have no Docker engine. They run the same `make` and config.

FROM golang:1.26-bookworm AS build
COPY . /src/collector
RUN make -C /src/collector && mkdir /queue

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /src/build/bin/otel-journal-collector /otel-journal-collector
COPY --from=build --chown=65532:65532 /queue /var/lib/otel-journal-collector
COPY config /etc/otel-journal-collector
ENV AGENT_JOURNAL_LISTEN=0.0.0.0
VOLUME /var/lib/otel-journal-collector
EXPOSE 4317 4318 8888 13133
ENTRYPOINT ["/otel-journal-collector"]
CMD ["--config", "/etc/otel-journal-collector/production.yaml"]
