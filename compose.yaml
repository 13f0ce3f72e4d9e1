name: isaiah

services:
  isaiah:
    build:
      context: .
      dockerfile: docker/Dockerfile
    # Use `serve` in place of `demo` for your own productions. The port is published on the host's loopback only, and what
    # forwards it is Docker, from the network's gateway.
    command: [demo, --host, 0.0.0.0, --trusted-proxy, 172.29.87.1]
    ports: ["127.0.0.1:18757:18757"]
    environment:
      ISAIAH_MODEL: ${ISAIAH_MODEL:-}
      OLLAMA_HOST: ${ISAIAH_OLLAMA_HOST:-http://ollama:11434}
    volumes: [state:/state]
    init: true
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    stop_grace_period: 30s

  ollama:
    profiles: [ollama]
    image: ollama/ollama:0.24.0
    environment:
      OLLAMA_NO_CLOUD: "1"
    volumes: [models:/root/.ollama]

  iris:
    profiles: [iris]
    image: intersystems/irishealth-community:latest-em
    ports: ["127.0.0.1:52773:52773"]

networks:
  default:
    ipam:
      config:
        - subnet: 172.29.87.0/24
          gateway: 172.29.87.1

volumes:
  state:
  models:
