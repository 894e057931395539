FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/molva && /opt/molva/bin/pip install --no-cache-dir --constraint constraints.txt '.[opensearch]'

FROM python:3.11-slim-bookworm
# LightGBM, which `molva train` uses, links to the system's OpenMP library.
RUN apt-get update && apt-get install --yes --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/molva /opt/molva
RUN useradd --create-home --uid 10001 molva && install --directory --owner molva /var/lib/molva
USER molva
WORKDIR /var/lib/molva
# Compiled kernels are kept on the volume, since the installed packages are not this user's to write.
ENV PATH=/opt/molva/bin:$PATH MOLVA_STORAGE_DATA=/var/lib/molva/data NUMBA_CACHE_DIR=/var/lib/molva/kernels
VOLUME /var/lib/molva
EXPOSE 8080 9464
ENTRYPOINT ["molva"]
CMD ["--help"]
