FROM node:24-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
# The image signs in to every cloud, so the optional peers become dependencies before the prune.
RUN npm run build \
 && npm pkg set --json dependencies="$(node -p 'const p = require("./package.json"); JSON.stringify({ ...p.dependencies, ...p.peerDependencies })')" \
 && npm pkg delete devDependencies peerDependenciesMeta \
 && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:24-bookworm-slim AS base
WORKDIR /app
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY --from=build /app/queries queries
COPY --from=build /app/package.json /app/LICENSE ./
RUN chmod +x dist/src/cli/main.js \
 && ln -s /app/dist/src/cli/main.js /usr/local/bin/rightsizer \
 && install -d -o 1000 -g 1000 /data
# Beyond loopback, `serve` refuses to start without a token.
ENV NODE_ENV=production RIGHTSIZER_HOST=0.0.0.0 RIGHTSIZER_DATA_DIR=/data/store
EXPOSE 8080
HEALTHCHECK --start-period=2m CMD ["node", "-e", "fetch('http://127.0.0.1:8080/readyz').then((r) => process.exit(r.ok ? 0 : 1), () => process.exit(1))"]
ENTRYPOINT ["rightsizer"]

# Adds the Prometheus that holds the sample cluster.
FROM base AS demo
RUN apt-get update \
 && apt-get install -y --no-install-recommends prometheus \
 && rm -rf /var/lib/apt/lists/*
USER 1000:1000
CMD ["demo"]

FROM base
USER 1000:1000
VOLUME /data
CMD ["serve"]
