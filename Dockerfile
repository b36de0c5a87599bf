# See docs/serving.md.
FROM python:3.12-slim

# For a neural model: --build-arg EXTRAS=serve,nets
ARG EXTRAS=serve
COPY pyproject.toml README.md LICENSE /source/
COPY src /source/src
RUN pip install --no-cache-dir "/source[$EXTRAS]" && rm -r /source && useradd --create-home keysift

USER keysift
WORKDIR /home/keysift
ENV NUMBA_CACHE_DIR=/home/keysift/kernels
# Compiles the kernels now. On another kind of processor they are compiled again, at the start.
RUN keysift demo >/dev/null && rm keysift-demo.html

EXPOSE 8000
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/health')"]
ENTRYPOINT ["keysift", "serve", "--host", "0.0.0.0"]
CMD ["/model.keysift"]
