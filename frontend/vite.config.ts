import { defineConfig } from "vite";

// The bundle is committed into the Django app, so that running Parkweb needs no Node.
export default defineConfig({
  base: "/static/occupancy/",
  build: {
    outDir: "../occupancy/static/occupancy",
    emptyOutDir: true,
    cssCodeSplit: false,
    rollupOptions: {
      input: "src/main.tsx",
      output: { entryFileNames: "app.js", assetFileNames: "app[extname]" },
    },
  },
});
