rule_files: [alerts.yml]

scrape_configs:
  - job_name: rightsizer
    authorization:
      credentials_file: /run/secrets/api-token
    static_configs:
      - targets: ["rightsizer:8080"]
