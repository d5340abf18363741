# From the repository's root: docker build -f infra/Dockerfile -t unwind .
# Temporal's native worker needs glibc, so Alpine will not do.
ARG NODE_IMAGE=node:24-bookworm-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM ${NODE_IMAGE}
# The native worker reads the system's certificates, which the slim image lacks.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates \
  && rm -rf /var/lib/apt/lists/* \
  && ln -s /app/bin/unwind.js /usr/local/bin/unwind
WORKDIR /app
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/package.json /app/LICENSE ./
COPY --from=build /app/bin/unwind.js bin/
COPY --from=build /app/dist dist
ENV NODE_ENV=production UNWIND_CONFIG=/etc/unwind/unwind.yaml
# By number, so that Kubernetes can check runAsNonRoot.
USER 1000:1000
EXPOSE 8080 9090
ENTRYPOINT ["unwind"]
CMD ["serve"]
