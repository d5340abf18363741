# Merge into .gitlab-ci.yml, and set the CI/CD variable UNWIND_URL. It stores no secret: each job
# proves who it is with a GitLab ID token. docs/ci.md has the rule that accepts it.
.unwind:
  image: alpine:3 # Any image with sh, curl and jq will do.
  stage: deploy
  # One job at a time, so that a teardown cannot start in the middle of a deployment.
  # GitLab's Stop button needs this too.
  resource_group: preview/mr-$CI_MERGE_REQUEST_IID
  # The token lasts as long as the job may.
  timeout: 1h
  id_tokens:
    UNWIND_TOKEN:
      aud: $UNWIND_URL
  variables:
    CLUSTER: preview
    # The name comes from the number, never from a branch name or a title, which anyone can choose.
    ENVIRONMENT: mr-$CI_MERGE_REQUEST_IID
  before_script:
    - command -v curl && command -v jq || apk add --no-cache curl jq
    - |
      call() {
        curl -sS --fail-with-body --retry 5 -o reply.json -X "$1" \
          -H "Authorization: Bearer $UNWIND_TOKEN" "$UNWIND_URL$2" || { say .detail; exit 1; }
      }
      # Messages quote the cluster, and the job's log obeys control characters.
      say() { jq -r "$1"' | gsub("[[:cntrl:]]+"; " ")' reply.json; }

deploy-preview:
  extends: .unwind
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  environment:
    name: preview/mr-$CI_MERGE_REQUEST_IID
    on_stop: stop-preview
  script:
    # A merge request that was closed and reopened may still have a teardown running.
    - |
      call POST "/v1/environments/$CLUSTER/$ENVIRONMENT/cancel"
      say .message
      id=$(jq -r '.teardown.id // empty' reply.json)
      while [ -n "$id" ] && jq -e '(.teardown // .).endedAt == null' reply.json >/dev/null; do
        sleep 3
        call GET "/v1/teardowns/$id"
      done
    # Your own deployment. It should put the second argument in the annotation unwind/pull-request.
    - ./deploy.sh "$ENVIRONMENT" "$CI_MERGE_REQUEST_PROJECT_URL/-/merge_requests/$CI_MERGE_REQUEST_IID"

# GitLab runs this when the merge request is merged or closed.
stop-preview:
  extends: .unwind
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      when: manual
      allow_failure: true # Otherwise the pipeline would wait for it.
  environment:
    name: preview/mr-$CI_MERGE_REQUEST_IID
    action: stop
  variables:
    GIT_STRATEGY: none # The branch may be gone.
  script:
    - |
      call DELETE "/v1/environments/$CLUSTER/$ENVIRONMENT"
      id=$(jq -er .id reply.json)
      while [ "$(jq -r .state reply.json)" = running ]; do
        sleep 3
        call GET "/v1/teardowns/$id"
      done

      say '"\(.id) is \(.state). \(.message)"'
      case $(jq -r .state reply.json) in
        completed) ;;
        awaiting-approval) echo "$id goes on once someone approves it in Unwind." ;;
        *) exit 1 ;;
      esac
