# A MariaDB for both servers, reachable from this machine only:
#   DB_PASSWORD=choose-one docker compose -f deploy/compose.yaml up -d
services:
  mariadb:
    image: mariadb:10.11
    restart: unless-stopped
    environment:
      MARIADB_RANDOM_ROOT_PASSWORD: "1"
      MARIADB_DATABASE: ${DB_NAME:-ki_dev}
      MARIADB_USER: ${DB_USER:-claude_code}
      MARIADB_PASSWORD: ${DB_PASSWORD:?set DB_PASSWORD}
    ports:
      - 127.0.0.1:${DB_PORT:-3306}:3306
    volumes:
      - data:/var/lib/mysql
    healthcheck:
      test: [CMD, healthcheck.sh, --connect, --innodb_initialized]
      interval: 10s

volumes:
  data:
