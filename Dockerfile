# One image runs the manager, the gateway, the store, the Jobs and the pods.
#
#   docker build -t IMAGE .                  for CPUs
#   docker build -t IMAGE --target cuda .    for NVIDIA GPUs; this target has never been built or run
#
# A second image trains models. It has unirvqa too, and PyTorch for CPUs and NVIDIA GPUs.
#
#   docker build -t IMAGE --target trainer .    this target has never been built or run
#
# Each runs under any user id, with a read-only root.

ARG GO_IMAGE=golang:1.27-bookworm
# The trainer's base. The other targets use only its pip, to fetch ONNX Runtime's wheel.
ARG PYTHON_IMAGE=python:3.15-slim-bookworm
# These two need libstdc++, and a glibc as new as GO_IMAGE's.
ARG BASE_IMAGE=debian:bookworm-slim
ARG CUDA_IMAGE=nvidia/cuda:13.0.0-cudnn-runtime-ubuntu24.04

FROM ${GO_IMAGE} AS build
# Go's build cache is keyed by folder, so a cache mounted from a checkout hits only under the checkout's path.
ARG SOURCE_DIR=/src
WORKDIR ${SOURCE_DIR}
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG LDFLAGS=
RUN go build -ldflags "-s -w ${LDFLAGS}" -o /out/bin/ ./cmd/manager ./cmd/unirvqa && \
    hack/licences.sh /out ./cmd/manager ./cmd/unirvqa && \
    go build -o /fetch-onnxruntime ./hack/onnxruntime

FROM ${PYTHON_IMAGE} AS onnxruntime-cuda
COPY --from=build /fetch-onnxruntime /
RUN /fetch-onnxruntime -cuda /out

FROM ${PYTHON_IMAGE} AS onnxruntime-cpu
COPY --from=build /fetch-onnxruntime /
RUN /fetch-onnxruntime /out

FROM ${PYTHON_IMAGE} AS trainer
COPY trainer /src/trainer
RUN pip install --no-cache-dir /src/trainer && rm -r /src
COPY --from=onnxruntime-cpu /out/ /usr/local/
COPY --from=build /out/bin/unirvqa /usr/local/bin/
# PyTorch asks for the user's name, and an arbitrary id has none.
ENV UNIRVQA_ONNXRUNTIME=/usr/local/lib/libonnxruntime.so HOME=/tmp USER=trainer
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/unirvqa-train"]

FROM ${CUDA_IMAGE} AS cuda
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=onnxruntime-cuda /out/ /usr/local/
COPY --from=build /out/ /usr/local/
ENV UNIRVQA_ONNXRUNTIME=/usr/local/lib/libonnxruntime.so HOME=/tmp
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/unirvqa"]

FROM ${BASE_IMAGE} AS cpu
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=onnxruntime-cpu /out/ /usr/local/
COPY --from=build /out/ /usr/local/
ENV UNIRVQA_ONNXRUNTIME=/usr/local/lib/libonnxruntime.so HOME=/tmp
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/unirvqa"]
