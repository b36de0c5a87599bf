# See docs/guides/shipping.md.
FROM python:3.12-slim

# For a neural model: --build-arg EXTRAS=serve,nets. The README lists the other extras.
ARG EXTRAS=serve
COPY pyproject.toml README.md LICENSE /source/
COPY src /source/src
RUN pip install --no-cache-dir "/source[$EXTRAS]" && rm -r /source && useradd --create-home keysift

# Compiles the kernels now, as root, so that any user can load them, on a read-only file system too.
# On another kind of processor they are compiled again, at the start.
RUN keysift demo >/dev/null && rm keysift-demo.html && python -m keysift.apps.warm_up \
    && python -c "from keysift.data.vectors.encoder_network import compile_kernels; compile_kernels()"

USER keysift
WORKDIR /home/keysift

EXPOSE 8000
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/health')"]
ENTRYPOINT ["keysift", "serve", "--host", "0.0.0.0"]
CMD ["/model.keysift"]
