FROM python:3.11-slim
COPY pyproject.toml constraints.txt README.md /src/
COPY src /src/src
RUN pip install --no-cache-dir -c /src/constraints.txt '/src[all]' \
    && useradd --create-home backscroll
USER backscroll
WORKDIR /home/backscroll
# Made here so that the volume mounted on it belongs to this user.
RUN mkdir .cache
ENTRYPOINT ["backscroll"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
