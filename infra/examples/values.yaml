# Values for the chart on EKS, with previews in the same cluster and GitHub Actions as requester.
image:
  repository: registry.example.com/unwind

localCluster: preview

config:
  temporal:
    address: temporal-frontend.temporal:7233
    namespace: unwind
  archive: s3://example-unwind/archive
  signingKey: ${SIGNING_KEY}
  auth:
    tokens:
      - { name: oncall, roles: [approver], token: '${ONCALL_TOKEN}' }
    oidc:
      - name: github
        issuer: https://token.actions.githubusercontent.com
        # The same as the repository variable UNWIND_URL.
        audience: https://unwind.example.com
        nameClaim: actor
        rules:
          # Only the workflow on the default branch, which no fork or other branch can edit.
          - claims:
              repository_id: '123456'
              event_name: pull_request_target
              workflow_ref: example/shop/.github/workflows/github-teardown.yaml@refs/heads/main
            roles: [requester]
            clusters: [preview]
            namespaces: [pr-*]
  accounts:
    dev: { provider: aws, accountId: '123456789012', region: us-east-1 }
  clusters:
    preview:
      cloud: { account: dev, clusterName: preview, managed: eks }
      dns: { account: dev, ownerId: preview, zones: [preview.example.com] }
  janitor:
    clusters: [preview]
  watch:
    clusters: [preview]
    selector: tier=preview

# Holds SIGNING_KEY.
envFrom: [{ secretRef: { name: unwind-keys } }]

api:
  # Holds ONCALL_TOKEN.
  envFrom: [{ secretRef: { name: unwind-tokens } }]
  serviceAccount:
    annotations: { eks.amazonaws.com/role-arn: 'arn:aws:iam::123456789012:role/unwind-api' }

worker:
  serviceAccount:
    annotations: { eks.amazonaws.com/role-arn: 'arn:aws:iam::123456789012:role/unwind-worker' }
