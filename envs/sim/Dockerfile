# From the project's folder: docker build --file envs/sim/Dockerfile --tag zoo-sim .
FROM python:3.11-slim
RUN pip install --no-cache-dir gymnasium==1.4.0 rpyc==6.0.2
WORKDIR /app
COPY envs envs
USER nobody
EXPOSE 5455 3641
# Docker forwards to the container's outer interface, so the server insists on ZOO_SIM_TOKEN.
CMD ["python", "-m", "envs.sim.server", "--host", "0.0.0.0", "--port", "5455", "--control-port", "3641"]
