ARG BASE=python:3.14-slim

FROM $BASE AS build
# The HEIC and video decoders' wheels are GPL; see docs/deployment.md. Empty for no extras.
ARG EXTRAS=heic,video
COPY . /source
RUN python3 -m venv /opt/cbir \
    && /opt/cbir/bin/pip install --no-cache-dir "/source${EXTRAS:+[$EXTRAS]}"

FROM $BASE
# The volumes start out open to every user, so that `docker run --user` works.
RUN useradd --uid 1000 --create-home cbir \
    && install -d -o cbir -m 1777 /collection /models \
    && install -d /pictures
COPY --from=build /opt/cbir /opt/cbir
ENV PATH=/opt/cbir/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    CBIR_COLLECTION=/collection \
    CBIR_CACHE=/models/cbir \
    HF_HOME=/models/huggingface
USER 1000
VOLUME /collection /models
EXPOSE 8765

HEALTHCHECK --interval=30s --timeout=10s --start-period=1m \
    CMD ["python3", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8765); c.request('GET', '/health'); exit(c.getresponse().status != 200)"]

# Off loopback the server always wants a token: $CBIR_TOKEN, or one that it makes and prints.
ENTRYPOINT ["cbir"]
CMD ["serve", "/pictures", "--watch", "--host", "0.0.0.0"]
