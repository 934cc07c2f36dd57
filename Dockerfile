FROM python:3.14-slim AS build
RUN pip install --no-cache-dir uv==0.14.1
ENV UV_PROJECT_ENVIRONMENT=/opt/netlasso UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1 UV_PYTHON_DOWNLOADS=never
WORKDIR /source
# Dependencies first, so that a change of the source does not install them again.
COPY pyproject.toml uv.lock ./
RUN uv sync --locked --no-dev --extra cluster --no-install-project
COPY . .
RUN uv sync --locked --no-dev --extra cluster --no-editable

FROM python:3.14-slim
RUN useradd --create-home --uid 10001 netlasso
COPY --from=build /opt/netlasso /opt/netlasso
ENV PATH=/opt/netlasso/bin:$PATH PYTHONUNBUFFERED=1 NUMBA_CACHE_DIR=/home/netlasso/kernels
USER netlasso
WORKDIR /home/netlasso
# The volume of the cluster's certificate takes its owner and mode from this folder.
RUN mkdir --mode=700 tls
# Compile the solver's kernels now, and not in every new container.
RUN python -c "import solver; solver.warm_up()"
EXPOSE 8000
CMD ["netlasso", "api", "--host", "0.0.0.0"]
