FROM node:24-slim AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm pack --silent

FROM node:24-slim
RUN --mount=from=build,source=/app,target=/app npm install --global /app/isaiah-*.tgz && install -d -o node -g node -m 700 /state
COPY docker /checks
USER node
ENV ISAIAH_HOME=/state
VOLUME /state
EXPOSE 18757
HEALTHCHECK --interval=15s --timeout=5s --start-period=20s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:18757/health').then(answer => process.exit(answer.ok ? 0 : 1))"]
ENTRYPOINT ["isaiah"]
CMD ["serve"]
