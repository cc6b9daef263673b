resources: [parts.yaml]
generatorOptions: {disableNameSuffixHash: true}
# A ConfigMap holds 1 MiB. A larger catalogue belongs in git or a bucket: see docs/sources.md.
configMapGenerator:
  - name: parts-catalogue
    files:
      - knowledge/ball-bearing.md
      - knowledge/bb-310.jpg
      - knowledge/bv-615.jpg
      - knowledge/catalogue.csv
      - knowledge/cs-520.jpg
      - knowledge/fb-200.jpg
      - knowledge/flange-bolt.md
      - knowledge/sc-808.jpg
      - knowledge/servicing.md
      - knowledge/sg-418.jpg
      - knowledge/sk-912.jpg
      - knowledge/vp-700.jpg
