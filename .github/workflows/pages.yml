name: Test and deploy

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          cache: npm
      - id: cached
        uses: actions/cache/restore@v5
        with:
          path: ~/.cache/huggingface/hub
          key: test-model-${{ hashFiles('tools/models/smollm2.py') }}
      - name: Install and lint
        run: python build.py lint
      # The hub limits the rate of shared runners. A refusal must not stop a deployment.
      - name: Fetch the test model
        if: steps.cached.outputs.cache-hit != 'true'
        run: |
          model=$(.venv/bin/python -c "from tools.models.smollm2 import REPOSITORY; print(REPOSITORY)")
          if ! .venv/bin/hf download "$model" config.json generation_config.json tokenizer.json \
            tokenizer_config.json model.safetensors; then
            echo "::warning::The hub refused the test model, so the tests that need it are skipped."
            echo "TABTHINK_WITHOUT_HUB=1" >> "$GITHUB_ENV"
          fi
      - if: steps.cached.outputs.cache-hit != 'true' && !env.TABTHINK_WITHOUT_HUB
        uses: actions/cache/save@v5
        with:
          path: ~/.cache/huggingface/hub
          key: ${{ steps.cached.outputs.cache-primary-key }}
      - name: Build and test
        run: python build.py test
      # The very files that were tested.
      - uses: actions/upload-pages-artifact@v5
        with:
          path: dist

  deploy:
    if: github.ref == 'refs/heads/main' && github.event_name != 'pull_request'
    needs: test
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    concurrency: pages
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5
