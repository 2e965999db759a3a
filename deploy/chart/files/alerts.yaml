# Every alert keeps the label cluster, for a Prometheus that sees several. With one, the label is simply absent.
groups:
  - name: stsguard
    rules:
      # A cluster counts as dead for a week after its last sample.
      - alert: StsguardDown
        expr: >-
          count by (cluster) (last_over_time(stsguard_process_start_time_seconds[7d])) unless count by (cluster) (stsguard_process_start_time_seconds)
          or absent_over_time(stsguard_process_start_time_seconds[7d])
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: No stsguard replica is being scraped; StatefulSets may be unguarded.
          runbook: docs/runbook.md#stsguarddown
          runbook_url: https://github.com/stsguard/stsguard/blob/main/docs/runbook.md#stsguarddown
      - alert: StsguardNotCalled
        expr: max by (cluster) (stsguard_probe_success) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The API server does not call stsguard; StatefulSets are unguarded.
          runbook: docs/runbook.md#stsguardnotcalled
          runbook_url: https://github.com/stsguard/stsguard/blob/main/docs/runbook.md#stsguardnotcalled
      - alert: StsguardFailingOpen
        expr: >-
          sum by (cluster) (increase(stsguard_findings_total{reason="FailedOpen"}[10m]))
          + sum by (cluster) (increase(stsguard_rights_check_failures_total[10m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: stsguard keeps admitting writes that it could not check.
          runbook: docs/runbook.md#stsguardfailingopen
          runbook_url: https://github.com/stsguard/stsguard/blob/main/docs/runbook.md#stsguardfailingopen
      - alert: StsguardCertificateExpiring
        expr: (stsguard_certificate_expiry_timestamp_seconds > 0) - time() < (stsguard_certificate_expiry_timestamp_seconds - stsguard_certificate_start_timestamp_seconds) / 6
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The serving certificate is in the last sixth of its life.
          runbook: docs/runbook.md#stsguardcertificateexpiring
          runbook_url: https://github.com/stsguard/stsguard/blob/main/docs/runbook.md#stsguardcertificateexpiring
      - alert: StsguardCertificateNotReady
        expr: stsguard_certmanager_ready == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: cert-manager reports the Certificate as not ready.
          runbook: docs/runbook.md#stsguardcertificatenotready
          runbook_url: https://github.com/stsguard/stsguard/blob/main/docs/runbook.md#stsguardcertificatenotready
      - alert: StsguardRolloutStalled
        expr: max by (cluster, set_namespace, set_name) (stsguard_rollout_stalled) > 0
        labels: {severity: warning}
        annotations:
          summary: The update strategy of {{ $labels.set_namespace }}/{{ $labels.set_name }} has kept pods from its template for too long.
          runbook: docs/runbook.md#stsguardrolloutstalled
          runbook_url: https://github.com/stsguard/stsguard/blob/main/docs/runbook.md#stsguardrolloutstalled
      - alert: StsguardRolloutStuck
        expr: max by (cluster, set_namespace, set_name) (stsguard_rollout_stuck) > 0
        labels: {severity: warning}
        annotations:
          summary: The rollout of {{ $labels.set_namespace }}/{{ $labels.set_name }} has waited on a pod for too long.
          runbook: docs/runbook.md#stsguardrolloutstuck
          runbook_url: https://github.com/stsguard/stsguard/blob/main/docs/runbook.md#stsguardrolloutstuck
      - alert: StsguardRestartLoop
        expr: max by (cluster, set_namespace, set_name) (stsguard_restart_loop) > 0
        labels: {severity: warning}
        annotations:
          summary: The operator keeps restarting the pods of {{ $labels.set_namespace }}/{{ $labels.set_name }}.
          runbook: docs/runbook.md#stsguardrestartloop
          runbook_url: https://github.com/stsguard/stsguard/blob/main/docs/runbook.md#stsguardrestartloop
      - alert: StsguardOwnersUnreadable
        expr: max by (cluster, owner_kind) (stsguard_unreadable_owners) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: stsguard may not read {{ $labels.owner_kind }}, so those owners draw no warnings and are not monitored.
          runbook: docs/runbook.md#stsguardownersunreadable
          runbook_url: https://github.com/stsguard/stsguard/blob/main/docs/runbook.md#stsguardownersunreadable
      - alert: StsguardOwnerNotApplied
        expr: max by (cluster, owner_namespace, owner_kind, owner_name) (stsguard_owner_not_applied) > 0
        labels: {severity: warning}
        annotations:
          summary: The operator has not applied the {{ $labels.owner_kind }} {{ $labels.owner_namespace }}/{{ $labels.owner_name }}.
          runbook: docs/runbook.md#stsguardownernotapplied
          runbook_url: https://github.com/stsguard/stsguard/blob/main/docs/runbook.md#stsguardownernotapplied
      # The reason is left out, as a new one would restart the hour.
      - alert: StsguardOwnerNotReady
        expr: max by (cluster, owner_namespace, owner_kind, owner_name) (stsguard_owner_not_ready) > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: The RolloutCheck of the {{ $labels.owner_kind }} {{ $labels.owner_namespace }}/{{ $labels.owner_name }} has not been ready for an hour.
          runbook: docs/runbook.md#stsguardownernotready
          runbook_url: https://github.com/stsguard/stsguard/blob/main/docs/runbook.md#stsguardownernotready
      - alert: StsguardHandEdit
        expr: max by (cluster, set_namespace, set_name, owner_kind) (stsguard_hand_edit) > 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: The workload {{ $labels.set_namespace }}/{{ $labels.set_name }} has a hand edit that its {{ $labels.owner_kind }} does not ask for.
          runbook: docs/runbook.md#stsguardhandedit
          runbook_url: https://github.com/stsguard/stsguard/blob/main/docs/runbook.md#stsguardhandedit
      - alert: StsguardOperatorUnlisted
        expr: sum by (cluster) (increase(stsguard_findings_total{reason="OperatorUnlisted"}[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: A writer that looks like an operator is missing from that operator's users.
          runbook: docs/runbook.md#stsguardoperatorunlisted
          runbook_url: https://github.com/stsguard/stsguard/blob/main/docs/runbook.md#stsguardoperatorunlisted
      - alert: StsguardConflictLoop
        expr: sum by (cluster) (increase(stsguard_findings_total{reason="ConflictLoop"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Writes to one object keep conflicting.
          runbook: docs/runbook.md#stsguardconflictloop
          runbook_url: https://github.com/stsguard/stsguard/blob/main/docs/runbook.md#stsguardconflictloop
      - alert: StsguardTugOfWar
        expr: sum by (cluster) (increase(stsguard_findings_total{reason="TugOfWar"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: An operator and another writer keep undoing each other.
          runbook: docs/runbook.md#stsguardtugofwar
          runbook_url: https://github.com/stsguard/stsguard/blob/main/docs/runbook.md#stsguardtugofwar
      # The chart leaves this one out unless monitoring.overrideAlert is set. increase() would miss the first edit of a series.
      - alert: StsguardOverrideUsed
        expr: >-
          sum by (cluster, set_namespace, owner_kind) (
          (stsguard_foreign_edits_total{result="overridden"} unless last_over_time(stsguard_foreign_edits_total{result="overridden"}[1h] offset 15m))
          or increase(stsguard_foreign_edits_total{result="overridden"}[15m])) > 0
        labels: {severity: info}
        annotations:
          summary: A StatefulSet of a {{ $labels.owner_kind }} in {{ $labels.set_namespace }} was edited under an override.
          runbook: docs/runbook.md#stsguardoverrideused
          runbook_url: https://github.com/stsguard/stsguard/blob/main/docs/runbook.md#stsguardoverrideused
