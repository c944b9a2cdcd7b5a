import { defineConfig, type EnvironmentOptions } from "vite";

// The bundles are committed into the Django app, so that running Parkweb needs no Node.
const STATIC = "../occupancy/static/occupancy";

function bundle(name: string, input: string, outDir: string, isFirst = false): EnvironmentOptions {
  return {
    consumer: "client",
    build: {
      outDir,
      emptyOutDir: true,
      copyPublicDir: isFirst,
      cssCodeSplit: false,
      rollupOptions: {
        input,
        output: { entryFileNames: `${name}.js`, assetFileNames: `${name}[extname]` },
      },
    },
  };
}

export default defineConfig({
  base: "/static/occupancy/",
  builder: {},
  environments: {
    client: bundle("app", "src/main.tsx", STATIC, true),
    // Apart, so that a driver's phone does not load the dashboard.
    driver: bundle("driver", "src/public/driver.tsx", `${STATIC}/driver`),
  },
});
