# Mindgate on one machine with an NVIDIA GPU. See docs/deployment.md.
name: mindgate

x-confined: &confined
  user: "1000:1000"
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  # Development certificates, made once. In production, fill the volume from your own authority.
  certs:
    <<: *confined
    build: {context: ., dockerfile: deploy/Dockerfile, target: gateway}
    entrypoint: [sh, -c]
    command: ["test -e /certs/ca.pem || mindgate certs /certs --name gateway --name triton"]
    network_mode: none
    volumes: ["certs:/certs"]

  export:
    <<: *confined
    build: {context: ., dockerfile: deploy/Dockerfile, target: export, args: [TORCH_INDEX]}
    command: [export, --if-needed]
    environment:
      MINDGATE_REPOSITORY: /models
      MINDGATE_PRECISION: fp16
    network_mode: none
    volumes: ["models:/models"]

  triton:
    <<: *confined
    build: {context: ., dockerfile: deploy/triton.Dockerfile}
    command:
      - --grpc-use-ssl=true
      - --grpc-use-ssl-mutual=true
      - --grpc-server-cert=/certs/server.pem
      - --grpc-server-key=/certs/server.key
      - --grpc-root-cert=/certs/ca.pem
    depends_on:
      certs: {condition: service_completed_successfully}
      export: {condition: service_completed_successfully}
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]
    healthcheck:
      test: [CMD, python3, /opt/mindgate/triton_probe.py, live, "8000"]
      interval: 10s
      timeout: 45s
      start_period: 5m
    networks: [models]
    restart: unless-stopped
    shm_size: 256m
    volumes: ["models:/models:ro", "certs:/certs:ro"]

  gateway:
    <<: *confined
    build: {context: ., dockerfile: deploy/Dockerfile, target: gateway}
    environment:
      MINDGATE_HOST: 0.0.0.0
      MINDGATE_ADMIN_HOST: 0.0.0.0
      MINDGATE_TLS_CERT: /certs/server.pem
      MINDGATE_TLS_KEY: /certs/server.key
      MINDGATE_TLS_CLIENT_CA: /certs/ca.pem
      MINDGATE_ALLOWED_CLIENTS: ${MINDGATE_ALLOWED_CLIENTS:-mindgate-dev-client}
      # A container's own log goes with it at `docker compose down`.
      MINDGATE_AUDIT_LOG: /audit/audit.jsonl
      MINDGATE_BASELINE: "${MINDGATE_BASELINE:-}"
      MINDGATE_TRITON: triton:8001
      MINDGATE_TRITON_CA: /certs/ca.pem
      MINDGATE_TRITON_CERT: /certs/server.pem
      MINDGATE_TRITON_KEY: /certs/server.key
      MINDGATE_TRITON_REPOSITORY: /models
    depends_on:
      # It gives what needs no model from the start, and each model as that comes up.
      triton: {condition: service_started}
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen("http://127.0.0.1:9464/readyz")
      interval: 10s
      timeout: 5s
      start_period: 5m
    networks: [default, models]
    # deploy/compose.http.yml adds MINDGATE_HTTP_PORT, and publishes that too.
    ports: ["${PUBLISH_ON:-127.0.0.1}:50051:50051"]
    restart: unless-stopped
    stop_grace_period: 30s
    volumes: ["audit:/audit", "models:/models:ro", "certs:/certs:ro"]

networks:
  models: {internal: true}

volumes:
  audit:
  certs:
  models:
