rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: one cluster of several dies, and another only loses a pod
    interval: 1m
    input_series:
      - {series: 'stsguard_process_start_time_seconds{cluster="a",pod="1"}', values: '1x5 stale'}
      - {series: 'stsguard_process_start_time_seconds{cluster="b",pod="1"}', values: '1x5 stale'}
      - {series: 'stsguard_process_start_time_seconds{cluster="b",pod="2"}', values: '1x200'}
    alert_rule_test:
      - alertname: StsguardDown
        eval_time: 10m
        exp_alerts: []
      - alertname: StsguardDown
        eval_time: 3h
        exp_alerts:
          - exp_labels: {cluster: a, severity: warning}
            exp_annotations:
              summary: No stsguard replica is being scraped; StatefulSets may be unguarded.
              runbook: docs/runbook.md#stsguarddown
              runbook_url: https://wiki.example.com/stsguard#stsguarddown

  - name: the guard was never scraped
    interval: 1m
    input_series: []
    alert_rule_test:
      - alertname: StsguardDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: No stsguard replica is being scraped; StatefulSets may be unguarded.
              runbook: docs/runbook.md#stsguarddown
              runbook_url: https://wiki.example.com/stsguard#stsguarddown

  - name: a lone cluster dies
    interval: 1m
    input_series:
      - {series: 'stsguard_process_start_time_seconds{pod="1"}', values: '1x5 stale'}
    alert_rule_test:
      - alertname: StsguardDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: No stsguard replica is being scraped; StatefulSets may be unguarded.
              runbook: docs/runbook.md#stsguarddown
              runbook_url: https://wiki.example.com/stsguard#stsguarddown

  - name: no replica of one cluster is called
    interval: 1m
    input_series:
      - {series: 'stsguard_probe_success{cluster="a",pod="1"}', values: '1 1 0x20'}
      - {series: 'stsguard_probe_success{cluster="b",pod="1"}', values: '0x20'}
      - {series: 'stsguard_probe_success{cluster="b",pod="2"}', values: '1x20'}
    alert_rule_test:
      - alertname: StsguardNotCalled
        eval_time: 4m
        exp_alerts: []
      - alertname: StsguardNotCalled
        eval_time: 10m
        exp_alerts:
          - exp_labels: {cluster: a, severity: warning}
            exp_annotations:
              summary: The API server does not call stsguard; StatefulSets are unguarded.
              runbook: docs/runbook.md#stsguardnotcalled
              runbook_url: https://wiki.example.com/stsguard#stsguardnotcalled

  - name: one cluster keeps failing open, and another did once
    interval: 1m
    input_series:
      - {series: 'stsguard_findings_total{cluster="a",reason="FailedOpen"}', values: '0x40'}
      - {series: 'stsguard_rights_check_failures_total{cluster="a"}', values: '0+1x40'}
      - {series: 'stsguard_findings_total{cluster="b",reason="FailedOpen"}', values: '0 0 1x40'}
      - {series: 'stsguard_rights_check_failures_total{cluster="b"}', values: '0x40'}
    alert_rule_test:
      - alertname: StsguardFailingOpen
        eval_time: 20m
        exp_alerts:
          - exp_labels: {cluster: a, severity: warning}
            exp_annotations:
              summary: stsguard keeps admitting writes that it could not check.
              runbook: docs/runbook.md#stsguardfailingopen
              runbook_url: https://wiki.example.com/stsguard#stsguardfailingopen

  - name: certificates
    interval: 1m
    input_series:
      - {series: 'stsguard_certificate_start_timestamp_seconds{cluster="a"}', values: '-86400+0x60'}
      - {series: 'stsguard_certificate_expiry_timestamp_seconds{cluster="a"}', values: '7200+0x60'}
      - {series: 'stsguard_certificate_start_timestamp_seconds{cluster="b"}', values: '0x60'}
      - {series: 'stsguard_certificate_expiry_timestamp_seconds{cluster="b"}', values: '86400+0x60'}
      - {series: 'stsguard_certmanager_ready{cluster="a"}', values: '0x60'}
      - {series: 'stsguard_certmanager_ready{cluster="b"}', values: '1x60'}
    alert_rule_test:
      - alertname: StsguardCertificateExpiring
        eval_time: 40m
        exp_alerts:
          - exp_labels: {cluster: a, severity: warning}
            exp_annotations:
              summary: The serving certificate is in the last sixth of its life.
              runbook: docs/runbook.md#stsguardcertificateexpiring
              runbook_url: https://wiki.example.com/stsguard#stsguardcertificateexpiring
      - alertname: StsguardCertificateNotReady
        eval_time: 40m
        exp_alerts:
          - exp_labels: {cluster: a, severity: warning}
            exp_annotations:
              summary: cert-manager reports the Certificate as not ready.
              runbook: docs/runbook.md#stsguardcertificatenotready
              runbook_url: https://wiki.example.com/stsguard#stsguardcertificatenotready

  - name: findings that repeat
    interval: 1m
    input_series:
      - {series: 'stsguard_rollout_stalled{cluster="a",pod="1",set_namespace="shop",set_name="db"}', values: '1x10'}
      - {series: 'stsguard_rollout_stalled{cluster="a",pod="2",set_namespace="shop",set_name="db"}', values: '1x10'}
      - {series: 'stsguard_findings_total{cluster="a",reason="OperatorUnlisted"}', values: '0 0 1x40'}
      - {series: 'stsguard_rollout_stuck{cluster="a",pod="1",set_namespace="shop",set_name="cache"}', values: '1x10'}
      - {series: 'stsguard_restart_loop{cluster="a",pod="1",set_namespace="shop",set_name="queue"}', values: '1x10'}
      - {series: 'stsguard_unreadable_owners{cluster="a",pod="1",owner_kind="DB"}', values: '2x30'}
      - {series: 'stsguard_owner_not_applied{cluster="a",pod="1",owner_namespace="shop",owner_kind="DB",owner_name="db"}', values: '1x10'}
      - {series: 'stsguard_findings_total{cluster="a",reason="ConflictLoop"}', values: '0 0 1x40'}
      - {series: 'stsguard_findings_total{cluster="b",reason="TugOfWar"}', values: '0 0 1x40'}
    alert_rule_test:
      - alertname: StsguardRolloutStalled
        eval_time: 5m
        exp_alerts:
          - exp_labels: {cluster: a, set_namespace: shop, set_name: db, severity: warning}
            exp_annotations:
              summary: The update strategy of shop/db has kept pods from its template for too long.
              runbook: docs/runbook.md#stsguardrolloutstalled
              runbook_url: https://wiki.example.com/stsguard#stsguardrolloutstalled
      - alertname: StsguardRolloutStuck
        eval_time: 5m
        exp_alerts:
          - exp_labels: {cluster: a, set_namespace: shop, set_name: cache, severity: warning}
            exp_annotations:
              summary: The rollout of shop/cache has waited on a pod for too long.
              runbook: docs/runbook.md#stsguardrolloutstuck
              runbook_url: https://wiki.example.com/stsguard#stsguardrolloutstuck
      - alertname: StsguardRestartLoop
        eval_time: 5m
        exp_alerts:
          - exp_labels: {cluster: a, set_namespace: shop, set_name: queue, severity: warning}
            exp_annotations:
              summary: The operator keeps restarting the pods of shop/queue.
              runbook: docs/runbook.md#stsguardrestartloop
              runbook_url: https://wiki.example.com/stsguard#stsguardrestartloop
      - alertname: StsguardOwnersUnreadable
        eval_time: 20m
        exp_alerts:
          - exp_labels: {cluster: a, owner_kind: DB, severity: warning}
            exp_annotations:
              summary: stsguard may not read DB, so those owners draw no warnings and are not monitored.
              runbook: docs/runbook.md#stsguardownersunreadable
              runbook_url: https://wiki.example.com/stsguard#stsguardownersunreadable
      - alertname: StsguardOwnerNotApplied
        eval_time: 5m
        exp_alerts:
          - exp_labels: {cluster: a, owner_namespace: shop, owner_kind: DB, owner_name: db, severity: warning}
            exp_annotations:
              summary: The operator has not applied the DB shop/db.
              runbook: docs/runbook.md#stsguardownernotapplied
              runbook_url: https://wiki.example.com/stsguard#stsguardownernotapplied
      - alertname: StsguardOperatorUnlisted
        eval_time: 5m
        exp_alerts:
          - exp_labels: {cluster: a, severity: warning}
            exp_annotations:
              summary: A writer that looks like an operator is missing from that operator's users.
              runbook: docs/runbook.md#stsguardoperatorunlisted
              runbook_url: https://wiki.example.com/stsguard#stsguardoperatorunlisted
      - alertname: StsguardConflictLoop
        eval_time: 5m
        exp_alerts:
          - exp_labels: {cluster: a, severity: warning}
            exp_annotations:
              summary: Writes to one object keep conflicting.
              runbook: docs/runbook.md#stsguardconflictloop
              runbook_url: https://wiki.example.com/stsguard#stsguardconflictloop
      - alertname: StsguardTugOfWar
        eval_time: 5m
        exp_alerts:
          - exp_labels: {cluster: b, severity: warning}
            exp_annotations:
              summary: An operator and another writer keep undoing each other.
              runbook: docs/runbook.md#stsguardtugofwar
              runbook_url: https://wiki.example.com/stsguard#stsguardtugofwar
      - alertname: StsguardTugOfWar
        eval_time: 30m
        exp_alerts: []

  - name: an override is used, the first time and again
    interval: 1m
    input_series:
      - {series: 'stsguard_foreign_edits_total{cluster="a",set_namespace="shop",owner_kind="DB",result="overridden"}', values: '_x30 1x40 2x40'}
      - {series: 'stsguard_foreign_edits_total{cluster="a",set_namespace="other",owner_kind="DB",result="denied"}', values: '0+1x100'}
    alert_rule_test:
      - alertname: StsguardOverrideUsed
        eval_time: 32m
        exp_alerts:
          - exp_labels: {cluster: a, set_namespace: shop, owner_kind: DB, severity: info}
            exp_annotations:
              summary: A StatefulSet of a DB in shop was edited under an override.
              runbook: docs/runbook.md#stsguardoverrideused
              runbook_url: https://wiki.example.com/stsguard#stsguardoverrideused
      - alertname: StsguardOverrideUsed
        eval_time: 60m
        exp_alerts: []
      - alertname: StsguardOverrideUsed
        eval_time: 75m
        exp_alerts:
          - exp_labels: {cluster: a, set_namespace: shop, owner_kind: DB, severity: info}
            exp_annotations:
              summary: A StatefulSet of a DB in shop was edited under an override.
              runbook: docs/runbook.md#stsguardoverrideused
              runbook_url: https://wiki.example.com/stsguard#stsguardoverrideused
  - interval: 1m
    input_series:
      - {series: 'stsguard_owner_not_ready{cluster="a",pod="1",owner_namespace="shop",owner_kind="DB",owner_name="db",reason="PodNotReady"}', values: '1x30 stale'}
      - {series: 'stsguard_owner_not_ready{cluster="a",pod="1",owner_namespace="shop",owner_kind="DB",owner_name="db",reason="PartitionHolds"}', values: '_x31 1x40'}
      - {series: 'stsguard_owner_not_ready{cluster="a",pod="1",owner_namespace="shop",owner_kind="DB",owner_name="quick",reason="PodNotReady"}', values: '_x40 1x30'}
      - {series: 'stsguard_hand_edit{cluster="a",pod="1",set_namespace="shop",set_name="deployment/proxy",owner_kind="DB"}', values: '1x30'}
      - {series: 'stsguard_hand_edit{cluster="a",pod="2",set_namespace="shop",set_name="deployment/proxy",owner_kind="DB"}', values: '1x30'}
    alert_rule_test:
      - alertname: StsguardOwnerNotReady
        eval_time: 65m
        exp_alerts:
          - exp_labels: {cluster: a, owner_namespace: shop, owner_kind: DB, owner_name: db, severity: info}
            exp_annotations:
              summary: The RolloutCheck of the DB shop/db has not been ready for an hour.
              runbook: docs/runbook.md#stsguardownernotready
              runbook_url: https://wiki.example.com/stsguard#stsguardownernotready
      - alertname: StsguardHandEdit
        eval_time: 20m
        exp_alerts:
          - exp_labels: {cluster: a, set_namespace: shop, set_name: deployment/proxy, owner_kind: DB, severity: info}
            exp_annotations:
              summary: The workload shop/deployment/proxy has a hand edit that its DB does not ask for.
              runbook: docs/runbook.md#stsguardhandedit
              runbook_url: https://wiki.example.com/stsguard#stsguardhandedit
