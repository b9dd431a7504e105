# Written by record.py, from a running controller. Do not edit.
spec.target.name: string
spec.target.selector.matchLabels.*: string
spec.target.selector.matchExpressions.[].key: string
spec.target.selector.matchExpressions.[].operator: [In, NotIn, Exists, DoesNotExist]
spec.target.selector.matchExpressions.[].values.[]: string
spec.adopt: boolean
spec.paused: boolean
spec.maxUnavailable: any
spec.respectDisruptionBudgets: boolean
spec.soak: string
spec.progressDeadline: string
spec.onFailure: [Halt, Rollback]
spec.order.sets.[]: string
spec.order.topologyKey: string
spec.order.last.selector.matchLabels.*: string
spec.order.last.selector.matchExpressions.[].key: string
spec.order.last.selector.matchExpressions.[].operator: [In, NotIn, Exists, DoesNotExist]
spec.order.last.selector.matchExpressions.[].values.[]: string
spec.order.last.http.port: any
spec.order.last.http.path: string
spec.order.last.http.scheme: [HTTP, HTTPS]
spec.order.last.http.method: [GET, HEAD, POST, PUT, PATCH, DELETE]
spec.order.last.http.headers.*: string
spec.order.last.http.headersFrom.*.name: string
spec.order.last.http.headersFrom.*.key: string
spec.order.last.http.basicAuth.username: string
spec.order.last.http.basicAuth.password.name: string
spec.order.last.http.basicAuth.password.key: string
spec.order.last.http.tls.secretName: string
spec.order.last.http.tls.serverName: string
spec.order.last.http.body: string
spec.order.last.http.bodyContains: string
spec.order.last.http.expect: string
spec.order.last.http.timeout: string
spec.order.last.exec.command.[]: string
spec.order.last.exec.container: string
spec.order.last.exec.expect: string
spec.order.last.exec.timeout: string
spec.order.last.handover.exec.command.[]: string
spec.order.last.handover.exec.container: string
spec.order.last.handover.exec.expect: string
spec.order.last.handover.exec.timeout: string
spec.order.last.handover.http.port: any
spec.order.last.handover.http.path: string
spec.order.last.handover.http.scheme: [HTTP, HTTPS]
spec.order.last.handover.http.method: [GET, HEAD, POST, PUT, PATCH, DELETE]
spec.order.last.handover.http.headers.*: string
spec.order.last.handover.http.headersFrom.*.name: string
spec.order.last.handover.http.headersFrom.*.key: string
spec.order.last.handover.http.basicAuth.username: string
spec.order.last.handover.http.basicAuth.password.name: string
spec.order.last.handover.http.basicAuth.password.key: string
spec.order.last.handover.http.tls.secretName: string
spec.order.last.handover.http.tls.serverName: string
spec.order.last.handover.http.body: string
spec.order.last.handover.http.bodyContains: string
spec.order.last.handover.http.expect: string
spec.order.last.handover.http.timeout: string
spec.order.last.handover.job.fromCronJob: string
spec.order.last.handover.pod: [Leader, Candidate]
spec.order.last.handover.timeout: string
spec.gates.[].name: string
spec.gates.[].pods: [All, Leader, Followers, Any]
spec.gates.[].exec.command.[]: string
spec.gates.[].exec.container: string
spec.gates.[].exec.expect: string
spec.gates.[].exec.timeout: string
spec.gates.[].http.port: any
spec.gates.[].http.path: string
spec.gates.[].http.scheme: [HTTP, HTTPS]
spec.gates.[].http.method: [GET, HEAD, POST, PUT, PATCH, DELETE]
spec.gates.[].http.headers.*: string
spec.gates.[].http.headersFrom.*.name: string
spec.gates.[].http.headersFrom.*.key: string
spec.gates.[].http.basicAuth.username: string
spec.gates.[].http.basicAuth.password.name: string
spec.gates.[].http.basicAuth.password.key: string
spec.gates.[].http.tls.secretName: string
spec.gates.[].http.tls.serverName: string
spec.gates.[].http.body: string
spec.gates.[].http.bodyContains: string
spec.gates.[].http.expect: string
spec.gates.[].http.timeout: string
spec.gates.[].prometheus.query: string
spec.gates.[].prometheus.min: number
spec.gates.[].prometheus.max: number
spec.gates.[].prometheus.expect: string
spec.gates.[].prometheus.timeout: string
spec.gates.[].resource.apiVersion: string
spec.gates.[].resource.kind: string
spec.gates.[].resource.name: string
spec.gates.[].resource.expect: string
spec.gates.[].resource.timeout: string
spec.hooks.beforePod.[].name: string
spec.hooks.beforePod.[].exec.command.[]: string
spec.hooks.beforePod.[].exec.container: string
spec.hooks.beforePod.[].exec.expect: string
spec.hooks.beforePod.[].exec.timeout: string
spec.hooks.beforePod.[].http.port: any
spec.hooks.beforePod.[].http.path: string
spec.hooks.beforePod.[].http.scheme: [HTTP, HTTPS]
spec.hooks.beforePod.[].http.method: [GET, HEAD, POST, PUT, PATCH, DELETE]
spec.hooks.beforePod.[].http.headers.*: string
spec.hooks.beforePod.[].http.headersFrom.*.name: string
spec.hooks.beforePod.[].http.headersFrom.*.key: string
spec.hooks.beforePod.[].http.basicAuth.username: string
spec.hooks.beforePod.[].http.basicAuth.password.name: string
spec.hooks.beforePod.[].http.basicAuth.password.key: string
spec.hooks.beforePod.[].http.tls.secretName: string
spec.hooks.beforePod.[].http.tls.serverName: string
spec.hooks.beforePod.[].http.body: string
spec.hooks.beforePod.[].http.bodyContains: string
spec.hooks.beforePod.[].http.expect: string
spec.hooks.beforePod.[].http.timeout: string
spec.hooks.beforePod.[].prometheus.query: string
spec.hooks.beforePod.[].prometheus.min: number
spec.hooks.beforePod.[].prometheus.max: number
spec.hooks.beforePod.[].prometheus.expect: string
spec.hooks.beforePod.[].prometheus.timeout: string
spec.hooks.beforePod.[].resource.apiVersion: string
spec.hooks.beforePod.[].resource.kind: string
spec.hooks.beforePod.[].resource.name: string
spec.hooks.beforePod.[].resource.expect: string
spec.hooks.beforePod.[].resource.timeout: string
spec.hooks.beforePod.[].job.fromCronJob: string
spec.hooks.afterPod.[].name: string
spec.hooks.afterPod.[].exec.command.[]: string
spec.hooks.afterPod.[].exec.container: string
spec.hooks.afterPod.[].exec.expect: string
spec.hooks.afterPod.[].exec.timeout: string
spec.hooks.afterPod.[].http.port: any
spec.hooks.afterPod.[].http.path: string
spec.hooks.afterPod.[].http.scheme: [HTTP, HTTPS]
spec.hooks.afterPod.[].http.method: [GET, HEAD, POST, PUT, PATCH, DELETE]
spec.hooks.afterPod.[].http.headers.*: string
spec.hooks.afterPod.[].http.headersFrom.*.name: string
spec.hooks.afterPod.[].http.headersFrom.*.key: string
spec.hooks.afterPod.[].http.basicAuth.username: string
spec.hooks.afterPod.[].http.basicAuth.password.name: string
spec.hooks.afterPod.[].http.basicAuth.password.key: string
spec.hooks.afterPod.[].http.tls.secretName: string
spec.hooks.afterPod.[].http.tls.serverName: string
spec.hooks.afterPod.[].http.body: string
spec.hooks.afterPod.[].http.bodyContains: string
spec.hooks.afterPod.[].http.expect: string
spec.hooks.afterPod.[].http.timeout: string
spec.hooks.afterPod.[].prometheus.query: string
spec.hooks.afterPod.[].prometheus.min: number
spec.hooks.afterPod.[].prometheus.max: number
spec.hooks.afterPod.[].prometheus.expect: string
spec.hooks.afterPod.[].prometheus.timeout: string
spec.hooks.afterPod.[].resource.apiVersion: string
spec.hooks.afterPod.[].resource.kind: string
spec.hooks.afterPod.[].resource.name: string
spec.hooks.afterPod.[].resource.expect: string
spec.hooks.afterPod.[].resource.timeout: string
spec.hooks.afterPod.[].job.fromCronJob: string
spec.hooks.beforeRelease.[].name: string
spec.hooks.beforeRelease.[].exec.command.[]: string
spec.hooks.beforeRelease.[].exec.container: string
spec.hooks.beforeRelease.[].exec.expect: string
spec.hooks.beforeRelease.[].exec.timeout: string
spec.hooks.beforeRelease.[].http.port: any
spec.hooks.beforeRelease.[].http.path: string
spec.hooks.beforeRelease.[].http.scheme: [HTTP, HTTPS]
spec.hooks.beforeRelease.[].http.method: [GET, HEAD, POST, PUT, PATCH, DELETE]
spec.hooks.beforeRelease.[].http.headers.*: string
spec.hooks.beforeRelease.[].http.headersFrom.*.name: string
spec.hooks.beforeRelease.[].http.headersFrom.*.key: string
spec.hooks.beforeRelease.[].http.basicAuth.username: string
spec.hooks.beforeRelease.[].http.basicAuth.password.name: string
spec.hooks.beforeRelease.[].http.basicAuth.password.key: string
spec.hooks.beforeRelease.[].http.tls.secretName: string
spec.hooks.beforeRelease.[].http.tls.serverName: string
spec.hooks.beforeRelease.[].http.body: string
spec.hooks.beforeRelease.[].http.bodyContains: string
spec.hooks.beforeRelease.[].http.expect: string
spec.hooks.beforeRelease.[].http.timeout: string
spec.hooks.beforeRelease.[].prometheus.query: string
spec.hooks.beforeRelease.[].prometheus.min: number
spec.hooks.beforeRelease.[].prometheus.max: number
spec.hooks.beforeRelease.[].prometheus.expect: string
spec.hooks.beforeRelease.[].prometheus.timeout: string
spec.hooks.beforeRelease.[].resource.apiVersion: string
spec.hooks.beforeRelease.[].resource.kind: string
spec.hooks.beforeRelease.[].resource.name: string
spec.hooks.beforeRelease.[].resource.expect: string
spec.hooks.beforeRelease.[].resource.timeout: string
spec.hooks.beforeRelease.[].job.fromCronJob: string
spec.hooks.afterRelease.[].name: string
spec.hooks.afterRelease.[].exec.command.[]: string
spec.hooks.afterRelease.[].exec.container: string
spec.hooks.afterRelease.[].exec.expect: string
spec.hooks.afterRelease.[].exec.timeout: string
spec.hooks.afterRelease.[].http.port: any
spec.hooks.afterRelease.[].http.path: string
spec.hooks.afterRelease.[].http.scheme: [HTTP, HTTPS]
spec.hooks.afterRelease.[].http.method: [GET, HEAD, POST, PUT, PATCH, DELETE]
spec.hooks.afterRelease.[].http.headers.*: string
spec.hooks.afterRelease.[].http.headersFrom.*.name: string
spec.hooks.afterRelease.[].http.headersFrom.*.key: string
spec.hooks.afterRelease.[].http.basicAuth.username: string
spec.hooks.afterRelease.[].http.basicAuth.password.name: string
spec.hooks.afterRelease.[].http.basicAuth.password.key: string
spec.hooks.afterRelease.[].http.tls.secretName: string
spec.hooks.afterRelease.[].http.tls.serverName: string
spec.hooks.afterRelease.[].http.body: string
spec.hooks.afterRelease.[].http.bodyContains: string
spec.hooks.afterRelease.[].http.expect: string
spec.hooks.afterRelease.[].http.timeout: string
spec.hooks.afterRelease.[].prometheus.query: string
spec.hooks.afterRelease.[].prometheus.min: number
spec.hooks.afterRelease.[].prometheus.max: number
spec.hooks.afterRelease.[].prometheus.expect: string
spec.hooks.afterRelease.[].prometheus.timeout: string
spec.hooks.afterRelease.[].resource.apiVersion: string
spec.hooks.afterRelease.[].resource.kind: string
spec.hooks.afterRelease.[].resource.name: string
spec.hooks.afterRelease.[].resource.expect: string
spec.hooks.afterRelease.[].resource.timeout: string
spec.hooks.afterRelease.[].job.fromCronJob: string
spec.steps.[].pods: any
spec.steps.[].pause: string
spec.windows.[].schedule: string
spec.windows.[].duration: string
spec.windows.[].timeZone: string
spec.analysis.[].name: string
spec.analysis.[].exec.command.[]: string
spec.analysis.[].exec.container: string
spec.analysis.[].exec.expect: string
spec.analysis.[].exec.timeout: string
spec.analysis.[].http.port: any
spec.analysis.[].http.path: string
spec.analysis.[].http.scheme: [HTTP, HTTPS]
spec.analysis.[].http.method: [GET, HEAD, POST, PUT, PATCH, DELETE]
spec.analysis.[].http.headers.*: string
spec.analysis.[].http.headersFrom.*.name: string
spec.analysis.[].http.headersFrom.*.key: string
spec.analysis.[].http.basicAuth.username: string
spec.analysis.[].http.basicAuth.password.name: string
spec.analysis.[].http.basicAuth.password.key: string
spec.analysis.[].http.tls.secretName: string
spec.analysis.[].http.tls.serverName: string
spec.analysis.[].http.body: string
spec.analysis.[].http.bodyContains: string
spec.analysis.[].http.expect: string
spec.analysis.[].http.timeout: string
spec.analysis.[].prometheus.query: string
spec.analysis.[].prometheus.min: number
spec.analysis.[].prometheus.max: number
spec.analysis.[].prometheus.expect: string
spec.analysis.[].prometheus.timeout: string
spec.analysis.[].interval: string
spec.analysis.[].failureLimit: int64
spec.analysis.[].warmUp: string
spec.protect.evictions: boolean
spec.protect.revisions: boolean
status.observedGeneration: int64
status.phase: [Complete, Progressing, Blocked, Paused, Failed]
status.reason: string
status.message: string
status.phaseSince: date-time
status.replicas: int64
status.updatedReplicas: int64
status.availableReplicas: int64
status.lastProgressTime: date-time
status.targets.[].name: string
status.targets.[].uid: string
status.targets.[].observedGeneration: int64
status.targets.[].currentRevision: string
status.targets.[].updateRevision: string
status.targets.[].templates.*: string
status.targets.[].ordinals: string
status.targets.[].updatedOrdinals: string
status.targets.[].unproven: boolean
status.targets.[].supersededOrdinals.*: string
status.targetNames: string
status.absentTargets.[].name: string
status.absentTargets.[].uid: string
status.absentTargets.[].observedGeneration: int64
status.absentTargets.[].currentRevision: string
status.absentTargets.[].updateRevision: string
status.absentTargets.[].templates.*: string
status.absentTargets.[].ordinals: string
status.absentTargets.[].updatedOrdinals: string
status.absentTargets.[].unproven: boolean
status.absentTargets.[].supersededOrdinals.*: string
status.obstacle: [UpToDate, RolledBack, ReplacingPods, RunningHook, HandingOver, Analyzing, AwaitingEviction, Checking, WaitingForPods,
  TargetNotObserved, Deleting, Paused, StepPause, AwaitingPromotion, InvalidSpec, TargetNotFound, TargetDeleting, TargetConflict,
  NotOnDelete, AdoptionReverted, PodUnavailable, DisruptionBudget, MultipleDisruptionBudgets, OutsideWindow, GateFailed, HookFailed,
  HandoverFailed, AnalysisInconclusive, LeaderUnknown, TopologyUnknown, PodUpdateError, ReconcileError, ProgressDeadlineExceeded,
  ReplacementOutdated, PodRestarting, AnalysisFailed, RollingBack]
status.release.id: string
status.release.revisions: string
status.release.startedAt: date-time
status.release.step: int64
status.release.stepReachedAt: date-time
status.release.cameBackOutdated.*: int64
status.release.templates: string
status.release.state: [Rolling, AtStep, Frozen, Failed, RollingBack]
status.release.enteredAt: date-time
status.release.priorFaults.*.[]: string
status.release.restarts.*: int64
status.release.failedPods.[]: string
status.release.analysis.[].name: string
status.release.analysis.[].passed: int64
status.release.analysis.[].failed: int64
status.release.analysis.[].inconclusive: int64
status.release.analysis.[].outcome: [Passed, Failed, Inconclusive]
status.release.analysis.[].message: string
status.release.analysis.[].measuredAt: date-time
status.release.analysis.[].pods: int64
status.release.analysis.[].values.[]: number
status.release.failedAnalysis: string
status.release.retries: int64
status.replacements.[].pod: string
status.replacements.[].stage: [Preparing, Replacing, Finishing]
status.replacements.[].since: date-time
status.replacements.[].uid: string
status.replacements.[].revision: string
status.replacements.[].run: string
status.replacements.[].zone: string
status.replacements.[].wasReady: boolean
status.replacements.[].hooksDone.[]: string
status.replacements.[].failedChecks: boolean
status.replacements.[].state: [Chosen, HandingOver, Draining, Removing, Starting, AfterHooks, Verifying, Rejected, Undraining]
status.replacements.[].enteredAt: date-time
status.replacements.[].cause: [Release, Fix, Repair, Eviction, Override, External, Relapse]
status.replacements.[].predecessor: string
status.replacements.[].successor: string
status.replacements.[].readyAt: date-time
status.replacements.[].drained: boolean
status.replacements.[].noHooks: boolean
status.replacements.[].fault: string
status.replacements.[].clock.seconds: number
status.replacements.[].clock.runningSince: date-time
status.replacements.[].blame.seconds: number
status.replacements.[].blame.runningSince: date-time
status.replacements.[].handover.attempt: int64
status.replacements.[].handover.candidate: string
status.replacements.[].handover.startedAt: date-time
status.replacements.[].handover.leaders: int64
status.replacements.[].handover.failure: string
status.replacements.[].handover.movedAt: date-time
status.releaseHooks.release: string
status.releaseHooks.running: boolean
status.releaseHooks.pod: string
status.releaseHooks.beforeDone.[]: string
status.releaseHooks.afterDone.[]: string
status.releaseHooks.endingSince: date-time
status.evictions.[].pod: string
status.evictions.[].uid: string
status.evictions.[].since: date-time
status.evictions.[].message: string
status.rollback.revisions: string
status.rollback.message: string
status.rollback.generations.*: int64
status.rollback.superseded: boolean
status.rollback.templates: string
status.shard: string
status.conditions.[].type: string
status.conditions.[].status: string
status.conditions.[].reason: string
status.conditions.[].message: string
status.conditions.[].lastTransitionTime: date-time
status.conditions.[].observedGeneration: int64
---
between_hand_overs:
  at: '2026-12-29T10:42:43.862945+00:00'
  uid: d1ced581-18fb-4a81-aded-368b92e7b02e
  revisions: {db-6bd9546c99: 'db:1', db-5bdf9c9fb4: 'db:2'}
  releases: ['db:2']
  pods:
    db-0: {first: fb73fb83-6ccb-491a-9e9a-bbb3ffd5e2ab, replaced: true, image: 'db:2', ready: true, uid: a15278a9-351b-4945-9243-5415f7271782}
    db-1: {first: d87c9561-d6ba-43d5-bc24-086fca482ddd, replaced: true, image: 'db:2', ready: true, uid: a520a8c0-d45b-471c-9442-a31fa86c9e61}
    db-2: {first: aead6d1c-37a6-4838-8272-1634d29f0cd4, replaced: false, image: 'db:1', ready: true}
  metadata:
    finalizers: [statefulrollout.io/cleanup]
  spec:
    order:
      last:
        http: {path: /leader}
        handover:
          http: {path: /yield}
          timeout: 5m
  status:
    availableReplicas: 3
    conditions:
    - {lastTransitionTime: '2026-12-29T10:42:31Z', observedGeneration: 1, reason: Added, status: 'True', type: Finalized}
    - {lastTransitionTime: '2026-12-29T10:42:32Z', message: 'Pod db-2 has not handed leadership over: HTTP 500. It is tried
        again (rule: handover)', observedGeneration: 1, reason: HandoverFailed, status: 'False', type: Ready}
    - {lastTransitionTime: '2026-12-29T10:42:32Z', message: 'Pod db-2 has not handed leadership over: HTTP 500. It is tried
        again (rule: handover)', observedGeneration: 1, reason: HandoverFailed, status: 'True', type: Reconciling}
    - {lastTransitionTime: '2026-12-29T10:42:31Z', observedGeneration: 1, reason: HandoverFailed, status: 'False', type: Stalled}
    - {lastTransitionTime: '2026-12-29T10:42:31Z', observedGeneration: 1, reason: NothingMissing, status: 'True', type: Configured}
    lastProgressTime: '2026-12-29T10:42:40.771827Z'
    message: 'Pod db-2 has not handed leadership over: HTTP 500. It is tried again (rule: handover)'
    observedGeneration: 1
    phase: Blocked
    phaseSince: '2026-12-29T10:42:41Z'
    reason: HandoverFailed
    release: {enteredAt: '2026-12-29T10:42:32.485800Z', id: 46a319d567, revisions: a5796a4358, startedAt: '2026-12-29T10:42:32.485800Z',
      state: Rolling, templates: 3f4d1ffe81}
    replacements:
    - cause: Release
      enteredAt: '2026-12-29T10:42:43.439394Z'
      handover: {attempt: 2, candidate: db-1, failure: HTTP 500, startedAt: '2026-12-29T10:42:43.215085Z'}
      pod: db-2
      revision: db-5bdf9c9fb4
      run: 01526fb0dd
      since: '2026-12-29T10:42:40.771827Z'
      stage: Preparing
      state: Chosen
      uid: aead6d1c-37a6-4838-8272-1634d29f0cd4
      wasReady: true
    replicas: 3
    targetNames: db
    targets:
    - currentRevision: db-6bd9546c99
      name: db
      observedGeneration: 2
      ordinals: 0-2
      templates: {db-5bdf9c9fb4: 06c982cc14, db-6bd9546c99: 0e59ff7736}
      uid: d1ced581-18fb-4a81-aded-368b92e7b02e
      updateRevision: db-5bdf9c9fb4
      updatedOrdinals: 0-1
    updatedReplicas: 2
handing_over:
  at: '2026-12-29T10:42:40.970968+00:00'
  uid: 4f9b6943-9bec-4c94-ad07-79fac363f142
  revisions: {db-6bd9546c99: 'db:1', db-5bdf9c9fb4: 'db:2'}
  releases: ['db:2']
  pods:
    db-0: {first: a7e2a740-d007-465c-b77c-c2420ab82a7b, replaced: true, image: 'db:2', ready: true, uid: 2deae31f-c585-4c0e-af3e-c08d0c8e7142}
    db-1: {first: 030e068b-2dd3-4f8b-bfd2-bcad49bd79f4, replaced: true, image: 'db:2', ready: true, uid: 34e84037-f5b7-492d-86b0-d508a2746853}
    db-2: {first: a3dacf35-4cc7-454b-a30c-e03757df69ea, replaced: false, image: 'db:1', ready: true}
  metadata:
    finalizers: [statefulrollout.io/cleanup]
  spec:
    order:
      last:
        http: {path: /leader}
        handover:
          http: {path: /yield}
          timeout: 5m
  status:
    availableReplicas: 3
    conditions:
    - {lastTransitionTime: '2026-12-29T10:42:31Z', observedGeneration: 1, reason: Added, status: 'True', type: Finalized}
    - {lastTransitionTime: '2026-12-29T10:42:32Z', message: Pod db-2 hands leadership over to db-0, observedGeneration: 1,
      reason: HandingOver, status: 'False', type: Ready}
    - {lastTransitionTime: '2026-12-29T10:42:32Z', message: Pod db-2 hands leadership over to db-0, observedGeneration: 1,
      reason: HandingOver, status: 'True', type: Reconciling}
    - {lastTransitionTime: '2026-12-29T10:42:31Z', observedGeneration: 1, reason: HandingOver, status: 'False', type: Stalled}
    - {lastTransitionTime: '2026-12-29T10:42:31Z', observedGeneration: 1, reason: NothingMissing, status: 'True', type: Configured}
    lastProgressTime: '2026-12-29T10:42:39.887104Z'
    message: Pod db-2 hands leadership over to db-0
    observedGeneration: 1
    phase: Progressing
    phaseSince: '2026-12-29T10:42:32Z'
    reason: HandingOver
    release: {enteredAt: '2026-12-29T10:42:32.458727Z', id: b80252e1d8, revisions: 25c8af94dc, startedAt: '2026-12-29T10:42:32.458727Z',
      state: Rolling, templates: 3f4d1ffe81}
    replacements:
    - cause: Release
      enteredAt: '2026-12-29T10:42:39.887104Z'
      handover: {attempt: 1, candidate: db-0, startedAt: '2026-12-29T10:42:39.887104Z'}
      pod: db-2
      revision: db-5bdf9c9fb4
      run: 34f146e8a7
      since: '2026-12-29T10:42:39.887104Z'
      stage: Preparing
      state: HandingOver
      uid: a3dacf35-4cc7-454b-a30c-e03757df69ea
      wasReady: true
    replicas: 3
    targetNames: db
    targets:
    - currentRevision: db-6bd9546c99
      name: db
      observedGeneration: 2
      ordinals: 0-2
      templates: {db-5bdf9c9fb4: 06c982cc14, db-6bd9546c99: 0e59ff7736}
      uid: 4f9b6943-9bec-4c94-ad07-79fac363f142
      updateRevision: db-5bdf9c9fb4
      updatedOrdinals: 0-1
    updatedReplicas: 2
handed_over:
  at: '2026-12-29T10:42:42.559049+00:00'
  uid: 40a63591-dd3b-4689-b4a1-486353afec5e
  revisions: {db-6bd9546c99: 'db:1', db-5bdf9c9fb4: 'db:2'}
  releases: ['db:2']
  pods:
    db-0: {first: 1881be58-2a8d-4095-89ba-d20447e92cc2, replaced: true, image: 'db:2', ready: true, uid: 17049c13-2068-4d48-b40c-91c975dc3458}
    db-1: {first: 3c849f72-6ae7-404d-92dd-9de9d21037ea, replaced: true, image: 'db:2', ready: true, uid: 2ef93577-f4cc-46aa-8e26-a9199770d45a}
    db-2: {first: 89e9da33-d1c1-4823-84a9-2a9792165999, replaced: false, image: 'db:1', ready: true}
  metadata:
    finalizers: [statefulrollout.io/cleanup]
  spec:
    order:
      last:
        http: {path: /leader}
        handover:
          http: {path: /yield}
          timeout: 5m
  status:
    availableReplicas: 3
    conditions:
    - {lastTransitionTime: '2026-12-29T10:42:32Z', observedGeneration: 1, reason: Added, status: 'True', type: Finalized}
    - {lastTransitionTime: '2026-12-29T10:42:33Z', message: 'PodDisruptionBudget db does not let pod db-2 go (3 healthy, 3
        needed). The rollout goes on when it allows a disruption', observedGeneration: 1, reason: ReplacingPods, status: 'False',
      type: Ready}
    - {lastTransitionTime: '2026-12-29T10:42:33Z', message: 'PodDisruptionBudget db does not let pod db-2 go (3 healthy, 3
        needed). The rollout goes on when it allows a disruption', observedGeneration: 1, reason: ReplacingPods, status: 'True',
      type: Reconciling}
    - {lastTransitionTime: '2026-12-29T10:42:32Z', observedGeneration: 1, reason: ReplacingPods, status: 'False', type: Stalled}
    - {lastTransitionTime: '2026-12-29T10:42:32Z', observedGeneration: 1, reason: NothingMissing, status: 'True', type: Configured}
    lastProgressTime: '2026-12-29T10:42:41.335100Z'
    message: PodDisruptionBudget db does not let pod db-2 go (3 healthy, 3 needed). The rollout goes on when it allows a disruption
    observedGeneration: 1
    phase: Progressing
    phaseSince: '2026-12-29T10:42:33Z'
    reason: ReplacingPods
    release: {enteredAt: '2026-12-29T10:42:33.384760Z', id: 3c3bf379f9, revisions: 2fd531bcde, startedAt: '2026-12-29T10:42:33.384760Z',
      state: Rolling, templates: 3f4d1ffe81}
    replacements:
    - cause: Release
      clock: {runningSince: '2026-12-29T10:42:41.844840Z', seconds: 0}
      enteredAt: '2026-12-29T10:42:41.335100Z'
      handover: {attempt: 1, candidate: db-0, movedAt: '2026-12-29T10:42:41.844840Z', startedAt: '2026-12-29T10:42:41.335100Z'}
      pod: db-2
      revision: db-5bdf9c9fb4
      run: 5d99b80c17
      since: '2026-12-29T10:42:41.335100Z'
      stage: Preparing
      state: HandingOver
      uid: 89e9da33-d1c1-4823-84a9-2a9792165999
      wasReady: true
    replicas: 3
    targetNames: db
    targets:
    - currentRevision: db-6bd9546c99
      name: db
      observedGeneration: 2
      ordinals: 0-2
      templates: {db-5bdf9c9fb4: 06c982cc14, db-6bd9546c99: 0e59ff7736}
      uid: 40a63591-dd3b-4689-b4a1-486353afec5e
      updateRevision: db-5bdf9c9fb4
      updatedOrdinals: 0-1
    updatedReplicas: 2
preparing:
  at: '2026-12-29T10:42:33.822422+00:00'
  uid: 27b96ef7-3483-497c-954b-bb397951b279
  revisions: {db-6bd9546c99: 'db:1', db-5bdf9c9fb4: 'db:2'}
  releases: ['db:2']
  pods:
    db-0: {first: af8265c2-7912-4605-8fd6-f0bf2e126c93, replaced: false, image: 'db:1', ready: true}
    db-1: {first: 39b4bfb6-643f-4318-8ac2-b0ede3f46ccc, replaced: false, image: 'db:1', ready: true}
    db-2: {first: b0446f1e-1033-4271-93e4-e5a1c753ec57, replaced: false, image: 'db:1', ready: true}
  metadata:
    finalizers: [statefulrollout.io/cleanup]
  spec: {}
  status:
    availableReplicas: 3
    conditions:
    - {lastTransitionTime: '2026-12-29T10:42:31Z', observedGeneration: 1, reason: Added, status: 'True', type: Finalized}
    - {lastTransitionTime: '2026-12-29T10:42:32Z', message: Running the beforePod hook drain for pod db-2, observedGeneration: 1,
      reason: RunningHook, status: 'False', type: Ready}
    - {lastTransitionTime: '2026-12-29T10:42:32Z', message: Running the beforePod hook drain for pod db-2, observedGeneration: 1,
      reason: RunningHook, status: 'True', type: Reconciling}
    - {lastTransitionTime: '2026-12-29T10:42:31Z', observedGeneration: 1, reason: RunningHook, status: 'False', type: Stalled}
    - {lastTransitionTime: '2026-12-29T10:42:31Z', observedGeneration: 1, reason: NothingMissing, status: 'True', type: Configured}
    lastProgressTime: '2026-12-29T10:42:32.463952Z'
    message: Running the beforePod hook drain for pod db-2
    observedGeneration: 1
    phase: Progressing
    phaseSince: '2026-12-29T10:42:32Z'
    reason: RunningHook
    release: {enteredAt: '2026-12-29T10:42:32.463952Z', id: 327d7b8a3c, revisions: 8925fffbe8, startedAt: '2026-12-29T10:42:32.463952Z',
      state: Rolling, templates: 3f4d1ffe81}
    replacements:
    - {cause: Release, drained: true, enteredAt: '2026-12-29T10:42:33.085815Z', pod: db-2, revision: db-5bdf9c9fb4, run: 72be60f501,
      since: '2026-12-29T10:42:33.085815Z', stage: Preparing, state: Draining, uid: b0446f1e-1033-4271-93e4-e5a1c753ec57,
      wasReady: true}
    replicas: 3
    targetNames: db
    targets:
    - currentRevision: db-6bd9546c99
      name: db
      observedGeneration: 2
      ordinals: 0-2
      templates: {db-5bdf9c9fb4: 06c982cc14, db-6bd9546c99: 0e59ff7736}
      uid: 27b96ef7-3483-497c-954b-bb397951b279
      updateRevision: db-5bdf9c9fb4
    updatedReplicas: 0
drained:
  at: '2026-12-29T10:42:33.989008+00:00'
  uid: e1200ac9-6467-418f-97e9-005c47e47e29
  revisions: {db-6bd9546c99: 'db:1', db-5bdf9c9fb4: 'db:2'}
  releases: ['db:2']
  pods:
    db-0: {first: 15bc7203-f860-4c07-9839-0fa081232448, replaced: false, image: 'db:1', ready: true}
    db-1: {first: 344b8e6a-5a9c-42dc-a41a-7760a01f9d10, replaced: false, image: 'db:1', ready: true}
    db-2: {first: 70cfebe8-fa81-46f0-8fc8-8d0c9b7ab88c, replaced: false, image: 'db:1', ready: true}
  metadata:
    finalizers: [statefulrollout.io/cleanup]
  spec: {}
  status:
    availableReplicas: 3
    conditions:
    - {lastTransitionTime: '2026-12-29T10:42:32Z', observedGeneration: 1, reason: Added, status: 'True', type: Finalized}
    - {lastTransitionTime: '2026-12-29T10:42:32Z', message: Checking gate well, observedGeneration: 1, reason: Checking, status: 'False',
      type: Ready}
    - {lastTransitionTime: '2026-12-29T10:42:32Z', message: Checking gate well, observedGeneration: 1, reason: Checking, status: 'True',
      type: Reconciling}
    - {lastTransitionTime: '2026-12-29T10:42:32Z', observedGeneration: 1, reason: Checking, status: 'False', type: Stalled}
    - {lastTransitionTime: '2026-12-29T10:42:32Z', observedGeneration: 1, reason: NothingMissing, status: 'True', type: Configured}
    lastProgressTime: '2026-12-29T10:42:32.533231Z'
    message: Checking gate well
    observedGeneration: 1
    phase: Progressing
    phaseSince: '2026-12-29T10:42:32Z'
    reason: Checking
    release: {enteredAt: '2026-12-29T10:42:32.533231Z', id: fc31d51c72, revisions: afce95de55, startedAt: '2026-12-29T10:42:32.533231Z',
      state: Rolling, templates: 3f4d1ffe81}
    replacements:
    - cause: Release
      clock: {runningSince: '2026-12-29T10:42:33.499371Z', seconds: 0}
      drained: true
      enteredAt: '2026-12-29T10:42:33.267471Z'
      hooksDone: [drain]
      pod: db-2
      revision: db-5bdf9c9fb4
      run: 0bb3e021be
      since: '2026-12-29T10:42:33.267471Z'
      stage: Preparing
      state: Draining
      uid: 70cfebe8-fa81-46f0-8fc8-8d0c9b7ab88c
      wasReady: true
    replicas: 3
    targetNames: db
    targets:
    - currentRevision: db-6bd9546c99
      name: db
      observedGeneration: 2
      ordinals: 0-2
      templates: {db-5bdf9c9fb4: 06c982cc14, db-6bd9546c99: 0e59ff7736}
      uid: e1200ac9-6467-418f-97e9-005c47e47e29
      updateRevision: db-5bdf9c9fb4
    updatedReplicas: 0
removing:
  at: '2026-12-29T10:42:34.525423+00:00'
  uid: 9e45d93d-8e29-4349-ad6c-d9888455e0ff
  revisions: {db-6bd9546c99: 'db:1', db-5bdf9c9fb4: 'db:2'}
  releases: ['db:2']
  pods:
    db-0: {first: 477c5c09-9034-4740-a5d1-4fb3ac7afd6d, replaced: false, image: 'db:1', ready: true}
    db-1: {first: 331125db-82b2-421f-9e4d-4bada0bdfd60, replaced: false, image: 'db:1', ready: true}
    db-2: {first: 0151c678-0612-4caf-b0ac-81fd8f5fa53e, replaced: false, image: 'db:1', ready: true}
  metadata:
    finalizers: [statefulrollout.io/cleanup]
  spec: {}
  status:
    availableReplicas: 3
    conditions:
    - {lastTransitionTime: '2026-12-29T10:42:31Z', observedGeneration: 1, reason: Added, status: 'True', type: Finalized}
    - {lastTransitionTime: '2026-12-29T10:42:32Z', message: 'Pod db-2 could not be removed: pods "db-2" is forbidden: User
        "system:serviceaccount:test-6:rollout-37" cannot delete resource "pods" in API group "" in the namespace "test-6".
        It is tried again', observedGeneration: 1, reason: PodUpdateError, status: 'False', type: Ready}
    - {lastTransitionTime: '2026-12-29T10:42:32Z', message: 'Pod db-2 could not be removed: pods "db-2" is forbidden: User
        "system:serviceaccount:test-6:rollout-37" cannot delete resource "pods" in API group "" in the namespace "test-6".
        It is tried again', observedGeneration: 1, reason: PodUpdateError, status: 'True', type: Reconciling}
    - {lastTransitionTime: '2026-12-29T10:42:31Z', observedGeneration: 1, reason: PodUpdateError, status: 'False', type: Stalled}
    - {lastTransitionTime: '2026-12-29T10:42:31Z', observedGeneration: 1, reason: NothingMissing, status: 'True', type: Configured}
    lastProgressTime: '2026-12-29T10:42:32.450406Z'
    message: 'Pod db-2 could not be removed: pods "db-2" is forbidden: User "system:serviceaccount:test-6:rollout-37" cannot
      delete resource "pods" in API group "" in the namespace "test-6". It is tried again'
    observedGeneration: 1
    phase: Blocked
    phaseSince: '2026-12-29T10:42:34Z'
    reason: PodUpdateError
    release: {enteredAt: '2026-12-29T10:42:32.450406Z', id: c2104a4d51, revisions: 406931e08b, startedAt: '2026-12-29T10:42:32.450406Z',
      state: Rolling, templates: 3f4d1ffe81}
    replacements:
    - cause: Release
      clock: {runningSince: '2026-12-29T10:42:33.229785Z', seconds: 0}
      drained: true
      enteredAt: '2026-12-29T10:42:33.910779Z'
      hooksDone: [drain]
      pod: db-2
      revision: db-5bdf9c9fb4
      run: 91a5dac996
      since: '2026-12-29T10:42:33.079272Z'
      stage: Preparing
      state: Removing
      uid: 0151c678-0612-4caf-b0ac-81fd8f5fa53e
      wasReady: true
    replicas: 3
    targetNames: db
    targets:
    - currentRevision: db-6bd9546c99
      name: db
      observedGeneration: 2
      ordinals: 0-2
      templates: {db-5bdf9c9fb4: 06c982cc14, db-6bd9546c99: 0e59ff7736}
      uid: 9e45d93d-8e29-4349-ad6c-d9888455e0ff
      updateRevision: db-5bdf9c9fb4
    updatedReplicas: 0
replacing:
  at: '2026-12-29T10:42:35.933903+00:00'
  uid: 11537d77-a8c8-44c9-a8e1-c527b1838a56
  revisions: {db-6bd9546c99: 'db:1', db-5bdf9c9fb4: 'db:2'}
  releases: ['db:2']
  pods:
    db-0: {first: 4143746a-354a-4da0-ae08-778c5cbdd8a4, replaced: false, image: 'db:1', ready: true}
    db-1: {first: c45d2362-ce14-43ea-8482-0e6b87a82be5, replaced: false, image: 'db:1', ready: true}
    db-2: {first: aadb9abd-1a71-4f50-9691-8fab0b6a4261, replaced: true, image: 'db:2', ready: false, uid: 886092f3-e378-4f69-8899-75b79dddb34d}
  metadata:
    finalizers: [statefulrollout.io/cleanup]
  spec: {}
  status:
    availableReplicas: 2
    conditions:
    - {lastTransitionTime: '2026-12-29T10:42:32Z', observedGeneration: 1, reason: Added, status: 'True', type: Finalized}
    - {lastTransitionTime: '2026-12-29T10:42:33Z', message: 'Replacing: Pod db-2 is terminating', observedGeneration: 1, reason: ReplacingPods,
      status: 'False', type: Ready}
    - {lastTransitionTime: '2026-12-29T10:42:33Z', message: 'Replacing: Pod db-2 is terminating', observedGeneration: 1, reason: ReplacingPods,
      status: 'True', type: Reconciling}
    - {lastTransitionTime: '2026-12-29T10:42:32Z', observedGeneration: 1, reason: ReplacingPods, status: 'False', type: Stalled}
    - {lastTransitionTime: '2026-12-29T10:42:32Z', observedGeneration: 1, reason: NothingMissing, status: 'True', type: Configured}
    lastProgressTime: '2026-12-29T10:42:34.584802Z'
    message: 'Replacing: Pod db-2 is terminating'
    observedGeneration: 1
    phase: Progressing
    phaseSince: '2026-12-29T10:42:33Z'
    reason: ReplacingPods
    release: {enteredAt: '2026-12-29T10:42:33.387087Z', id: 7be3559022, revisions: 665717cfbe, startedAt: '2026-12-29T10:42:33.387087Z',
      state: Rolling, templates: 3f4d1ffe81}
    replacements:
    - blame: {runningSince: '2026-12-29T10:42:34.584802Z', seconds: 0}
      cause: Release
      clock: {runningSince: '2026-12-29T10:42:34.584802Z', seconds: 0}
      enteredAt: '2026-12-29T10:42:34.584802Z'
      pod: db-2
      revision: db-5bdf9c9fb4
      run: b16b3875b1
      since: '2026-12-29T10:42:34.584802Z'
      stage: Replacing
      state: Starting
      uid: aadb9abd-1a71-4f50-9691-8fab0b6a4261
      wasReady: true
    replicas: 3
    targetNames: db
    targets:
    - currentRevision: db-6bd9546c99
      name: db
      observedGeneration: 2
      ordinals: 0-2
      templates: {db-5bdf9c9fb4: 06c982cc14, db-6bd9546c99: 0e59ff7736}
      uid: 11537d77-a8c8-44c9-a8e1-c527b1838a56
      updateRevision: db-5bdf9c9fb4
    updatedReplicas: 0
finishing:
  at: '2026-12-29T10:42:35.681279+00:00'
  uid: 2ff58edd-7670-442d-87e4-441d0dd0ec46
  revisions: {db-6bd9546c99: 'db:1', db-5bdf9c9fb4: 'db:2'}
  releases: ['db:2']
  pods:
    db-0: {first: f0e67cc1-a6ff-4b9d-9f6e-2330104a4673, replaced: false, image: 'db:1', ready: true}
    db-1: {first: b5b86f45-347a-4513-94ce-d73de9fa25b2, replaced: false, image: 'db:1', ready: true}
    db-2: {first: d2bbc901-9c65-4c41-aed5-d91fc466d237, replaced: true, image: 'db:2', ready: true, uid: 0e28ffae-7055-4d17-90f2-5b05b1734778}
  metadata:
    finalizers: [statefulrollout.io/cleanup]
  spec: {}
  status:
    availableReplicas: 3
    conditions:
    - {lastTransitionTime: '2026-12-29T10:42:32Z', observedGeneration: 1, reason: Added, status: 'True', type: Finalized}
    - {lastTransitionTime: '2026-12-29T10:42:32Z', message: Running the afterPod hook fill for pod db-2, observedGeneration: 1,
      reason: RunningHook, status: 'False', type: Ready}
    - {lastTransitionTime: '2026-12-29T10:42:32Z', message: Running the afterPod hook fill for pod db-2, observedGeneration: 1,
      reason: RunningHook, status: 'True', type: Reconciling}
    - {lastTransitionTime: '2026-12-29T10:42:32Z', observedGeneration: 1, reason: RunningHook, status: 'False', type: Stalled}
    - {lastTransitionTime: '2026-12-29T10:42:32Z', observedGeneration: 1, reason: NothingMissing, status: 'True', type: Configured}
    lastProgressTime: '2026-12-29T10:42:34.260211Z'
    message: Running the afterPod hook fill for pod db-2
    observedGeneration: 1
    phase: Progressing
    phaseSince: '2026-12-29T10:42:32Z'
    reason: RunningHook
    release: {enteredAt: '2026-12-29T10:42:32.630406Z', id: b7add3954c, revisions: f392141fb8, startedAt: '2026-12-29T10:42:32.630406Z',
      state: Rolling, templates: 3f4d1ffe81}
    replacements:
    - blame: {runningSince: '2026-12-29T10:42:34.260211Z', seconds: 0}
      cause: Release
      clock: {runningSince: '2026-12-29T10:42:34.260211Z', seconds: 0}
      enteredAt: '2026-12-29T10:42:35.106572Z'
      pod: db-2
      revision: db-5bdf9c9fb4
      run: e5eb418371
      since: '2026-12-29T10:42:34.260211Z'
      stage: Finishing
      state: AfterHooks
      successor: 0e28ffae-7055-4d17-90f2-5b05b1734778
      uid: d2bbc901-9c65-4c41-aed5-d91fc466d237
      wasReady: true
    replicas: 3
    targetNames: db
    targets:
    - currentRevision: db-6bd9546c99
      name: db
      observedGeneration: 2
      ordinals: 0-2
      templates: {db-5bdf9c9fb4: 06c982cc14, db-6bd9546c99: 0e59ff7736}
      uid: 2ff58edd-7670-442d-87e4-441d0dd0ec46
      updateRevision: db-5bdf9c9fb4
      updatedOrdinals: '2'
    updatedReplicas: 1
awaiting_gates:
  at: '2026-12-29T10:43:00.831855+00:00'
  uid: 26c73c1b-e598-4c04-8fa9-3ffaadd1c4a4
  revisions: {db-6bd9546c99: 'db:1', db-5bdf9c9fb4: 'db:2'}
  releases: ['db:2']
  pods:
    db-0: {first: b4c1c826-d1e0-4c68-a80e-30320e8450cc, replaced: false, image: 'db:1', ready: true}
    db-1: {first: 91aab287-44fc-42e7-a695-6ca6b7159a3a, replaced: false, image: 'db:1', ready: true}
    db-2: {first: 1d06411a-bb11-4e21-becf-5b00bea3cc8c, replaced: true, image: 'db:2', ready: true, uid: b3018c9f-d495-477b-922b-6c69b48d304c}
  metadata:
    finalizers: [statefulrollout.io/cleanup]
  spec: {}
  status:
    availableReplicas: 3
    conditions:
    - {lastTransitionTime: '2026-12-29T10:42:50Z', observedGeneration: 1, reason: Added, status: 'True', type: Finalized}
    - {lastTransitionTime: '2026-12-29T10:42:51Z', message: 'Gate well does not pass: pod db-0: HTTP 503 (and 2 more pods).
        The rollout goes on when it does. To replace pod db-1 all the same, run `rollout replace db db-1 -n test-9` (rule:
        gates)', observedGeneration: 1, reason: GateFailed, status: 'False', type: Ready}
    - {lastTransitionTime: '2026-12-29T10:42:51Z', message: 'Gate well does not pass: pod db-0: HTTP 503 (and 2 more pods).
        The rollout goes on when it does. To replace pod db-1 all the same, run `rollout replace db db-1 -n test-9` (rule:
        gates)', observedGeneration: 1, reason: GateFailed, status: 'True', type: Reconciling}
    - {lastTransitionTime: '2026-12-29T10:42:50Z', observedGeneration: 1, reason: GateFailed, status: 'False', type: Stalled}
    - {lastTransitionTime: '2026-12-29T10:42:50Z', observedGeneration: 1, reason: NothingMissing, status: 'True', type: Configured}
    lastProgressTime: '2026-12-29T10:42:57.008079Z'
    message: 'Gate well does not pass: pod db-0: HTTP 503 (and 2 more pods). The rollout goes on when it does. To replace
      pod db-1 all the same, run `rollout replace db db-1 -n test-9` (rule: gates)'
    observedGeneration: 1
    phase: Blocked
    phaseSince: '2026-12-29T10:42:59Z'
    reason: GateFailed
    release: {enteredAt: '2026-12-29T10:42:51.803621Z', id: f7b9296280, revisions: a971dd187e, startedAt: '2026-12-29T10:42:51.803621Z',
      state: Rolling, templates: 3f4d1ffe81}
    replacements:
    - cause: Release
      clock: {runningSince: '2026-12-29T10:42:57.008079Z', seconds: 0}
      enteredAt: '2026-12-29T10:42:59.507531Z'
      failedChecks: true
      hooksDone: [fill]
      pod: db-2
      revision: db-5bdf9c9fb4
      run: a25dfd2722
      since: '2026-12-29T10:42:57.008079Z'
      stage: Finishing
      state: Verifying
      successor: b3018c9f-d495-477b-922b-6c69b48d304c
      uid: 1d06411a-bb11-4e21-becf-5b00bea3cc8c
      wasReady: true
    replicas: 3
    targetNames: db
    targets:
    - currentRevision: db-6bd9546c99
      name: db
      observedGeneration: 2
      ordinals: 0-2
      templates: {db-5bdf9c9fb4: 06c982cc14, db-6bd9546c99: 0e59ff7736}
      uid: 26c73c1b-e598-4c04-8fa9-3ffaadd1c4a4
      updateRevision: db-5bdf9c9fb4
      updatedOrdinals: '2'
    updatedReplicas: 1
called_off:
  at: '2026-12-29T10:42:59.407148+00:00'
  uid: 54822ad1-090f-448e-aaec-425a739e3901
  revisions: {db-5bdf9c9fb4: 'db:2', db-6bd9546c99: 'db:1'}
  releases: ['db:2', 'db:1']
  pods:
    db-0: {first: f24b05d8-cb51-48ae-ad28-ef797734414c, replaced: false, image: 'db:1', ready: true}
    db-1: {first: 895bf60e-3477-452c-ba96-fe49dd26f42b, replaced: false, image: 'db:1', ready: true}
    db-2: {first: 7373a2b5-f9a1-45d0-ab3e-80b4c1e0177e, replaced: false, image: 'db:1', ready: true}
  metadata:
    finalizers: [statefulrollout.io/cleanup]
  spec: {}
  status:
    availableReplicas: 3
    conditions:
    - {lastTransitionTime: '2026-12-29T10:42:51Z', observedGeneration: 1, reason: Added, status: 'True', type: Finalized}
    - {lastTransitionTime: '2026-12-29T10:42:52Z', message: 'The afterPod hook fill failed for pod db-2: HTTP 503. It is retried
        until it succeeds or is taken out of spec.hooks (rule: hooks)', observedGeneration: 1, reason: HookFailed, status: 'False',
      type: Ready}
    - {lastTransitionTime: '2026-12-29T10:42:52Z', message: 'The afterPod hook fill failed for pod db-2: HTTP 503. It is retried
        until it succeeds or is taken out of spec.hooks (rule: hooks)', observedGeneration: 1, reason: HookFailed, status: 'True',
      type: Reconciling}
    - {lastTransitionTime: '2026-12-29T10:42:51Z', observedGeneration: 1, reason: HookFailed, status: 'False', type: Stalled}
    - {lastTransitionTime: '2026-12-29T10:42:51Z', observedGeneration: 1, reason: NothingMissing, status: 'True', type: Configured}
    lastProgressTime: '2026-12-29T10:42:57.915901Z'
    message: 'The afterPod hook fill failed for pod db-2: HTTP 503. It is retried until it succeeds or is taken out of spec.hooks
      (rule: hooks)'
    observedGeneration: 1
    phase: Blocked
    phaseSince: '2026-12-29T10:42:58Z'
    reason: HookFailed
    release: {enteredAt: '2026-12-29T10:42:57.915901Z', id: 34fcf308b9, revisions: 0f782e7d84, startedAt: '2026-12-29T10:42:57.915901Z',
      state: Rolling, templates: 4901758aa3}
    replacements:
    - {cause: Release, drained: true, enteredAt: '2026-12-29T10:42:57.915901Z', pod: db-2, revision: db-5bdf9c9fb4, run: d3e8eb421d,
      since: '2026-12-29T10:42:57.915901Z', stage: Finishing, state: Undraining, uid: 7373a2b5-f9a1-45d0-ab3e-80b4c1e0177e,
      wasReady: true}
    replicas: 3
    targetNames: db
    targets:
    - currentRevision: db-6bd9546c99
      name: db
      observedGeneration: 3
      ordinals: 0-2
      templates: {db-6bd9546c99: 0e59ff7736}
      uid: 54822ad1-090f-448e-aaec-425a739e3901
      updateRevision: db-6bd9546c99
      updatedOrdinals: 0-2
    updatedReplicas: 3
fixing:
  at: '2026-12-29T10:43:01.609225+00:00'
  uid: 4092a260-d323-44b2-83a6-20ee3b4d1d26
  revisions: {db-6bd9546c99: 'db:1', db-659b4f9654: 'db:2-crash', db-89bc8f977: 'db:3'}
  releases: ['db:2-crash', 'db:3']
  pods:
    db-0: {first: 074b242e-2840-44e6-8b7f-405d59ae4382, replaced: false, image: 'db:1', ready: true}
    db-1: {first: 816f5d25-0480-441c-a39e-b7a34aa030ce, replaced: false, image: 'db:1', ready: true}
    db-2: {first: b42b809f-7fd3-4d41-a435-f067a2065691, replaced: true, image: 'db:3', ready: false, uid: 889b4e59-fd87-4268-9dc1-ed495d7670f4}
  metadata:
    finalizers: [statefulrollout.io/cleanup]
  spec: {}
  status:
    availableReplicas: 2
    conditions:
    - {lastTransitionTime: '2026-12-29T10:42:50Z', observedGeneration: 1, reason: Added, status: 'True', type: Finalized}
    - {lastTransitionTime: '2026-12-29T10:42:51Z', message: 'Replacing: Pod db-2 does not exist', observedGeneration: 1, reason: ReplacingPods,
      status: 'False', type: Ready}
    - {lastTransitionTime: '2026-12-29T10:42:51Z', message: 'Replacing: Pod db-2 does not exist', observedGeneration: 1, reason: ReplacingPods,
      status: 'True', type: Reconciling}
    - {lastTransitionTime: '2026-12-29T10:42:50Z', observedGeneration: 1, reason: ReplacingPods, status: 'False', type: Stalled}
    - {lastTransitionTime: '2026-12-29T10:42:50Z', observedGeneration: 1, reason: NothingMissing, status: 'True', type: Configured}
    lastProgressTime: '2026-12-29T10:43:00.549165Z'
    message: 'Replacing: Pod db-2 does not exist'
    observedGeneration: 1
    phase: Progressing
    phaseSince: '2026-12-29T10:42:59Z'
    reason: ReplacingPods
    release: {enteredAt: '2026-12-29T10:42:59.759843Z', id: 5e28da0210, revisions: 80051e31a1, startedAt: '2026-12-29T10:42:59.759843Z',
      state: Rolling, templates: 510041aff5}
    replacements:
    - blame: {runningSince: '2026-12-29T10:43:00.549165Z', seconds: 0}
      cause: Fix
      clock: {runningSince: '2026-12-29T10:43:00.549165Z', seconds: 0}
      enteredAt: '2026-12-29T10:43:00.549165Z'
      pod: db-2
      revision: db-89bc8f977
      run: a16295a287
      since: '2026-12-29T10:43:00.549165Z'
      stage: Replacing
      state: Starting
      uid: db1652a6-be9a-45c1-8222-1081a49c45c4
    replicas: 3
    targetNames: db
    targets:
    - currentRevision: db-6bd9546c99
      name: db
      observedGeneration: 3
      ordinals: 0-2
      supersededOrdinals: {db-659b4f9654: '2'}
      templates: {db-6bd9546c99: 0e59ff7736, db-89bc8f977: cbd6866c9c}
      uid: 4092a260-d323-44b2-83a6-20ee3b4d1d26
      updateRevision: db-89bc8f977
    updatedReplicas: 0
repairing:
  at: '2026-12-29T10:43:36.651294+00:00'
  uid: 857b4d1c-6c07-46cf-80b8-a7b6fdfb811a
  revisions: {db-6bd9546c99: 'db:1', db-5bdf9c9fb4: 'db:2'}
  releases: ['db:2']
  pods:
    db-0: {first: 76c838a4-9b99-48ca-b9dd-f5495fc3605c, replaced: true, image: 'db:2', ready: false, uid: eafe1af9-1ebf-4080-8cf4-0bf52c0fc04a}
    db-1: {first: 136b7a7a-52da-451a-bdd8-ee2803b41931, replaced: false, image: 'db:1', ready: true}
    db-2: {first: 48a2d283-09da-4c22-bd82-71e033b9798f, replaced: false, image: 'db:1', ready: true}
  metadata:
    finalizers: [statefulrollout.io/cleanup]
  spec: {}
  status:
    availableReplicas: 2
    conditions:
    - {lastTransitionTime: '2026-12-29T10:42:58Z', observedGeneration: 1, reason: Added, status: 'True', type: Finalized}
    - {lastTransitionTime: '2026-12-29T10:43:00Z', message: 'Replacing: Pod db-0 is running but not ready', observedGeneration: 1,
      reason: ReplacingPods, status: 'False', type: Ready}
    - {lastTransitionTime: '2026-12-29T10:43:00Z', message: 'Replacing: Pod db-0 is running but not ready', observedGeneration: 1,
      reason: ReplacingPods, status: 'True', type: Reconciling}
    - {lastTransitionTime: '2026-12-29T10:42:58Z', observedGeneration: 1, reason: ReplacingPods, status: 'False', type: Stalled}
    - {lastTransitionTime: '2026-12-29T10:42:58Z', observedGeneration: 1, reason: NothingMissing, status: 'True', type: Configured}
    lastProgressTime: '2026-12-29T10:43:32.602947Z'
    message: 'Replacing: Pod db-0 is running but not ready'
    observedGeneration: 1
    phase: Progressing
    phaseSince: '2026-12-29T10:43:30Z'
    reason: ReplacingPods
    release:
      enteredAt: '2026-12-29T10:43:01.062214Z'
      id: 7d43f6542f
      priorFaults:
        db-0: [CrashLoopBackOff/main, Gates, NotReady]
      revisions: 4812d1db4f
      startedAt: '2026-12-29T10:43:01.062214Z'
      state: Rolling
      templates: 3f4d1ffe81
    replacements:
    - cause: Repair
      clock: {runningSince: '2026-12-29T10:43:32.602947Z', seconds: 0}
      enteredAt: '2026-12-29T10:43:32.602947Z'
      pod: db-0
      revision: db-5bdf9c9fb4
      run: 84a01006db
      since: '2026-12-29T10:43:32.602947Z'
      stage: Replacing
      state: Starting
      uid: 76c838a4-9b99-48ca-b9dd-f5495fc3605c
    replicas: 3
    targetNames: db
    targets:
    - currentRevision: db-6bd9546c99
      name: db
      observedGeneration: 2
      ordinals: 0-2
      templates: {db-5bdf9c9fb4: 06c982cc14, db-6bd9546c99: 0e59ff7736}
      uid: 857b4d1c-6c07-46cf-80b8-a7b6fdfb811a
      updateRevision: db-5bdf9c9fb4
      updatedOrdinals: '0'
    updatedReplicas: 1
granted_to_a_drainer:
  at: '2026-12-29T10:43:06.819745+00:00'
  uid: 617392ae-c890-4d09-84a1-84ab198cf77e
  revisions: {db-6bd9546c99: 'db:1'}
  releases: []
  pods:
    db-0: {first: aeb71dae-cf30-43b2-9e83-90335b8ac0fe, replaced: false, image: 'db:1', ready: true}
    db-1: {first: 4eafe94f-3895-4980-b06a-80ef1ddd8554, replaced: false, image: 'db:1', ready: true}
    db-2: {first: e4b184ac-c805-4b24-881e-c2833216c79a, replaced: false, image: 'db:1', ready: true}
  metadata:
    finalizers: [statefulrollout.io/cleanup]
    annotations: {statefulrollout.io/evictions: '{"db-1":{"uid":"4eafe94f-3895-4980-b06a-80ef1ddd8554","firstAt":"2026-12-29T10:43:02.256710Z","lastAt":"2026-12-29T10:43:02.256710Z"}}'}
  spec:
    protect: {evictions: true}
  status:
    availableReplicas: 3
    conditions:
    - {lastTransitionTime: '2026-12-29T10:43:01Z', observedGeneration: 1, reason: Added, status: 'True', type: Finalized}
    - {lastTransitionTime: '2026-12-29T10:43:02Z', message: Pod db-1 may be evicted now, observedGeneration: 1, reason: AwaitingEviction,
      status: 'False', type: Ready}
    - {lastTransitionTime: '2026-12-29T10:43:02Z', message: Pod db-1 may be evicted now, observedGeneration: 1, reason: AwaitingEviction,
      status: 'True', type: Reconciling}
    - {lastTransitionTime: '2026-12-29T10:43:01Z', observedGeneration: 1, reason: AwaitingEviction, status: 'False', type: Stalled}
    - {lastTransitionTime: '2026-12-29T10:43:01Z', observedGeneration: 1, reason: NothingMissing, status: 'True', type: Configured}
    - {lastTransitionTime: '2026-12-29T10:43:01Z', observedGeneration: 1, reason: WebhooksCalled, status: 'True', type: Protected}
    evictions:
    - {message: Pod db-1 may be evicted now, pod: db-1, since: '2026-12-29T10:43:02.256710Z', uid: 4eafe94f-3895-4980-b06a-80ef1ddd8554}
    lastProgressTime: '2026-12-29T10:43:01.461025Z'
    message: Pod db-1 may be evicted now
    observedGeneration: 1
    phase: Progressing
    phaseSince: '2026-12-29T10:43:05Z'
    reason: AwaitingEviction
    replacements:
    - cause: Eviction
      clock: {runningSince: '2026-12-29T10:43:05.462477Z', seconds: 0}
      drained: true
      enteredAt: '2026-12-29T10:43:05.975839Z'
      hooksDone: [drain]
      pod: db-1
      revision: db-6bd9546c99
      run: 0b688f9e07
      since: '2026-12-29T10:43:05.152158Z'
      stage: Preparing
      state: Removing
      uid: 4eafe94f-3895-4980-b06a-80ef1ddd8554
      wasReady: true
    replicas: 3
    targetNames: db
    targets:
    - currentRevision: db-6bd9546c99
      name: db
      observedGeneration: 1
      ordinals: 0-2
      templates: {db-6bd9546c99: 0e59ff7736}
      uid: 617392ae-c890-4d09-84a1-84ab198cf77e
      updateRevision: db-6bd9546c99
      updatedOrdinals: 0-2
    updatedReplicas: 3
evicted:
  at: '2026-12-29T10:43:10.427874+00:00'
  uid: 99dbbad3-e502-46e8-bbfc-15ee5e548412
  revisions: {db-6bd9546c99: 'db:1'}
  releases: []
  pods:
    db-0: {first: a499ff98-bd34-45ac-9d9b-a833a54a4517, replaced: false, image: 'db:1', ready: true}
    db-1: {first: ddbf297f-e6e7-4ea1-8619-e2b52d732b1d, replaced: true, image: 'db:1', ready: false, uid: aaecde9d-19e0-42a6-a0e4-198bd30a2c74}
    db-2: {first: 771ea5ec-c0f5-43bd-a9b7-7f6fdf1517b3, replaced: false, image: 'db:1', ready: true}
  metadata:
    finalizers: [statefulrollout.io/cleanup]
    annotations: {statefulrollout.io/evictions: '{"db-1":{"uid":"ddbf297f-e6e7-4ea1-8619-e2b52d732b1d","firstAt":"2026-12-29T10:43:04.710795Z","lastAt":"2026-12-29T10:43:08.791359Z","admittedAt":"2026-12-29T10:43:08.791359Z"}}'}
  spec:
    protect: {evictions: true}
  status:
    availableReplicas: 2
    conditions:
    - {lastTransitionTime: '2026-12-29T10:43:03Z', observedGeneration: 1, reason: Added, status: 'True', type: Finalized}
    - {lastTransitionTime: '2026-12-29T10:43:04Z', message: 'Replacing: Pod db-1 is terminating', observedGeneration: 1, reason: ReplacingPods,
      status: 'False', type: Ready}
    - {lastTransitionTime: '2026-12-29T10:43:04Z', message: 'Replacing: Pod db-1 is terminating', observedGeneration: 1, reason: ReplacingPods,
      status: 'True', type: Reconciling}
    - {lastTransitionTime: '2026-12-29T10:43:03Z', observedGeneration: 1, reason: ReplacingPods, status: 'False', type: Stalled}
    - {lastTransitionTime: '2026-12-29T10:43:03Z', observedGeneration: 1, reason: NothingMissing, status: 'True', type: Configured}
    - {lastTransitionTime: '2026-12-29T10:43:03Z', observedGeneration: 1, reason: WebhooksCalled, status: 'True', type: Protected}
    lastProgressTime: '2026-12-29T10:43:09.275203Z'
    message: 'Replacing: Pod db-1 is terminating'
    observedGeneration: 1
    phase: Progressing
    phaseSince: '2026-12-29T10:43:07Z'
    reason: ReplacingPods
    replacements:
    - {cause: Eviction, enteredAt: '2026-12-29T10:43:09.275203Z', pod: db-1, revision: db-6bd9546c99, run: 7aea787617, since: '2026-12-29T10:43:09.275203Z',
      stage: Replacing, state: Starting, uid: ddbf297f-e6e7-4ea1-8619-e2b52d732b1d, wasReady: true}
    replicas: 3
    targetNames: db
    targets:
    - currentRevision: db-6bd9546c99
      name: db
      observedGeneration: 1
      ordinals: 0-2
      templates: {db-6bd9546c99: 0e59ff7736}
      uid: 99dbbad3-e502-46e8-bbfc-15ee5e548412
      updateRevision: db-6bd9546c99
      updatedOrdinals: 0-2
    updatedReplicas: 2
overridden:
  at: '2026-12-29T10:43:01.951108+00:00'
  uid: 31f5b055-c9c3-491d-b7b4-2f7aad168726
  revisions: {db-6bd9546c99: 'db:1'}
  releases: []
  pods:
    db-0: {first: 7f3eb477-3472-40da-8b13-70e8ff1e6565, replaced: false, image: 'db:1', ready: true}
    db-1:
      first: f4794a0f-08ae-4c6a-a0b0-3e88319213b1
      replaced: false
      image: db:1
      ready: true
      annotations: {statefulrollout.io/replace: f4794a0f-08ae-4c6a-a0b0-3e88319213b1}
    db-2: {first: 2d01c146-d4e7-472b-b2f0-16ddc574c72e, replaced: false, image: 'db:1', ready: true}
  metadata:
    finalizers: [statefulrollout.io/cleanup]
  spec: {}
  status:
    availableReplicas: 3
    conditions:
    - {lastTransitionTime: '2026-12-29T10:43:00Z', observedGeneration: 1, reason: Added, status: 'True', type: Finalized}
    - {lastTransitionTime: '2026-12-29T10:43:01Z', message: Running the beforePod hook drain for pod db-1, observedGeneration: 1,
      reason: RunningHook, status: 'False', type: Ready}
    - {lastTransitionTime: '2026-12-29T10:43:01Z', message: Running the beforePod hook drain for pod db-1, observedGeneration: 1,
      reason: RunningHook, status: 'True', type: Reconciling}
    - {lastTransitionTime: '2026-12-29T10:43:00Z', observedGeneration: 1, reason: RunningHook, status: 'False', type: Stalled}
    - {lastTransitionTime: '2026-12-29T10:43:00Z', observedGeneration: 1, reason: NothingMissing, status: 'True', type: Configured}
    lastProgressTime: '2026-12-29T10:43:00.061063Z'
    message: Running the beforePod hook drain for pod db-1
    observedGeneration: 1
    phase: Progressing
    phaseSince: '2026-12-29T10:43:01Z'
    reason: RunningHook
    replacements:
    - {cause: Override, drained: true, enteredAt: '2026-12-29T10:43:01.467031Z', pod: db-1, revision: db-6bd9546c99, run: a7f10c92ce,
      since: '2026-12-29T10:43:01.467031Z', stage: Preparing, state: Draining, uid: f4794a0f-08ae-4c6a-a0b0-3e88319213b1,
      wasReady: true}
    replicas: 3
    targetNames: db
    targets:
    - currentRevision: db-6bd9546c99
      name: db
      observedGeneration: 1
      ordinals: 0-2
      templates: {db-6bd9546c99: 0e59ff7736}
      uid: 31f5b055-c9c3-491d-b7b4-2f7aad168726
      updateRevision: db-6bd9546c99
      updatedOrdinals: 0-2
    updatedReplicas: 3
removed_by_another:
  at: '2026-12-29T10:43:05.153246+00:00'
  uid: cb8d0ab3-fc56-4bf0-b399-bf92550570c4
  revisions: {db-6bd9546c99: 'db:1', db-5bdf9c9fb4: 'db:2'}
  releases: ['db:2']
  pods:
    db-0: {first: 05695663-eb16-4963-b1bd-a4b14e18d803, replaced: true, image: 'db:2', ready: false, uid: fe0892dd-bb88-4528-9ecb-46bedbb9db17}
    db-1: {first: 956394de-b875-4b3e-8e46-dc69855f7753, replaced: false, image: 'db:1', ready: true}
    db-2: {first: 646fc4fd-b35c-4f52-b158-912309bbdf56, replaced: false, image: 'db:1', ready: true}
  metadata:
    finalizers: [statefulrollout.io/cleanup]
  spec: {}
  status:
    availableReplicas: 2
    conditions:
    - {lastTransitionTime: '2026-12-29T10:43:01Z', observedGeneration: 1, reason: Added, status: 'True', type: Finalized}
    - {lastTransitionTime: '2026-12-29T10:43:02Z', message: 'Pod db-0 is running but not ready. The rollout goes on when it
        recovers, or when the template is fixed', observedGeneration: 1, reason: PodUnavailable, status: 'False', type: Ready}
    - {lastTransitionTime: '2026-12-29T10:43:02Z', message: 'Pod db-0 is running but not ready. The rollout goes on when it
        recovers, or when the template is fixed', observedGeneration: 1, reason: PodUnavailable, status: 'True', type: Reconciling}
    - {lastTransitionTime: '2026-12-29T10:43:01Z', observedGeneration: 1, reason: PodUnavailable, status: 'False', type: Stalled}
    - {lastTransitionTime: '2026-12-29T10:43:01Z', observedGeneration: 1, reason: NothingMissing, status: 'True', type: Configured}
    lastProgressTime: '2026-12-29T10:43:03.208627Z'
    message: Pod db-0 is running but not ready. The rollout goes on when it recovers, or when the template is fixed
    observedGeneration: 1
    phase: Blocked
    phaseSince: '2026-12-29T10:43:04Z'
    reason: PodUnavailable
    release: {enteredAt: '2026-12-29T10:43:03.208627Z', id: 9a296edff0, revisions: d5b5568f69, startedAt: '2026-12-29T10:43:03.208627Z',
      state: Rolling, templates: 3f4d1ffe81}
    replacements:
    - cause: External
      clock: {runningSince: '2026-12-29T10:43:04.082967Z', seconds: 0}
      enteredAt: '2026-12-29T10:43:04.082967Z'
      pod: db-0
      revision: db-5bdf9c9fb4
      since: '2026-12-29T10:43:04.082967Z'
      stage: Replacing
      state: Starting
    replicas: 3
    targetNames: db
    targets:
    - currentRevision: db-6bd9546c99
      name: db
      observedGeneration: 2
      ordinals: 0-2
      templates: {db-5bdf9c9fb4: 06c982cc14, db-6bd9546c99: 0e59ff7736}
      uid: cb8d0ab3-fc56-4bf0-b399-bf92550570c4
      updateRevision: db-5bdf9c9fb4
      updatedOrdinals: '0'
    updatedReplicas: 1
relapsed:
  at: '2026-12-29T10:43:30.133735+00:00'
  uid: 1e472ed6-52ad-4079-aac1-cb503e687184
  revisions: {db-6bd9546c99: 'db:1', db-5bdf9c9fb4: 'db:2'}
  releases: ['db:2']
  pods:
    db-0: {first: 0a7d6d89-c74a-42f7-af5a-d3499aed7526, replaced: false, image: 'db:1', ready: true}
    db-1: {first: 4f5f538f-6377-4160-8320-8bf71ac8eb2c, replaced: false, image: 'db:1', ready: true}
    db-2: {first: f601333e-1d18-4b5a-953d-4599a24ccacc, replaced: true, image: 'db:2', ready: false, uid: 7c4d195f-a2db-473c-a9e5-4bbd14b6d463}
  metadata:
    finalizers: [statefulrollout.io/cleanup]
  spec:
    steps:
    - {pods: 1}
    - {pods: 2}
  status:
    availableReplicas: 2
    conditions:
    - {lastTransitionTime: '2026-12-29T10:43:17Z', observedGeneration: 1, reason: Added, status: 'True', type: Finalized}
    - {lastTransitionTime: '2026-12-29T10:43:18Z', message: 'Pod db-2 is running but not ready. The rollout goes on when it
        recovers, or when the template is fixed', observedGeneration: 1, reason: PodUnavailable, status: 'False', type: Ready}
    - {lastTransitionTime: '2026-12-29T10:43:18Z', message: 'Pod db-2 is running but not ready. The rollout goes on when it
        recovers, or when the template is fixed', observedGeneration: 1, reason: PodUnavailable, status: 'True', type: Reconciling}
    - {lastTransitionTime: '2026-12-29T10:43:17Z', observedGeneration: 1, reason: PodUnavailable, status: 'False', type: Stalled}
    - {lastTransitionTime: '2026-12-29T10:43:17Z', observedGeneration: 1, reason: NothingMissing, status: 'True', type: Configured}
    lastProgressTime: '2026-12-29T10:43:27.980157Z'
    message: Pod db-2 is running but not ready. The rollout goes on when it recovers, or when the template is fixed
    observedGeneration: 1
    phase: Blocked
    phaseSince: '2026-12-29T10:43:28Z'
    reason: PodUnavailable
    release: {enteredAt: '2026-12-29T10:43:28.976043Z', id: 10a23326e5, revisions: f0085d1c0b, startedAt: '2026-12-29T10:43:18.323909Z',
      state: Rolling, templates: 3f4d1ffe81}
    replacements:
    - cause: Relapse
      clock: {runningSince: '2026-12-29T10:43:28.976043Z', seconds: 0}
      enteredAt: '2026-12-29T10:43:28.976043Z'
      pod: db-2
      revision: db-5bdf9c9fb4
      since: '2026-12-29T10:43:28.976043Z'
      stage: Finishing
      state: Verifying
      successor: 7c4d195f-a2db-473c-a9e5-4bbd14b6d463
    replicas: 3
    targetNames: db
    targets:
    - currentRevision: db-6bd9546c99
      name: db
      observedGeneration: 2
      ordinals: 0-2
      templates: {db-5bdf9c9fb4: 06c982cc14, db-6bd9546c99: 0e59ff7736}
      uid: 1e472ed6-52ad-4079-aac1-cb503e687184
      updateRevision: db-5bdf9c9fb4
      updatedOrdinals: '2'
    updatedReplicas: 1
failing_the_whole_gate:
  at: '2026-12-29T10:43:29.683052+00:00'
  uid: 401c107a-0a62-4aa0-9ae1-bbd7064994ad
  revisions: {db-6bd9546c99: 'db:1', db-5bdf9c9fb4: 'db:2'}
  releases: ['db:2']
  pods:
    db-0: {first: 7bd2d24b-c017-4bfc-9c0b-008ab00b6a5c, replaced: false, image: 'db:1', ready: true}
    db-1: {first: 42f4a2ae-827e-4c05-bd0c-0b12ce8edfb2, replaced: false, image: 'db:1', ready: true}
    db-2: {first: b84cf4ce-c8c9-4f30-8ea8-c9b4969546e8, replaced: true, image: 'db:2', ready: true, uid: 997d2304-0ddb-4571-935e-de5df8c68c89}
  metadata:
    finalizers: [statefulrollout.io/cleanup]
  spec:
    gates:
    - name: well
      resource: {apiVersion: v1, kind: Pod, name: db-2, expect: 'object.spec.containers[0].image != ''db:2'''}
  status:
    availableReplicas: 3
    conditions:
    - {lastTransitionTime: '2026-12-29T10:43:16Z', observedGeneration: 1, reason: Added, status: 'True', type: Finalized}
    - {lastTransitionTime: '2026-12-29T10:43:17Z', message: 'Gate well does not pass: Pod db-2: expect is false. The rollout
        goes on when it does (rule: gates)', observedGeneration: 1, reason: GateFailed, status: 'False', type: Ready}
    - {lastTransitionTime: '2026-12-29T10:43:17Z', message: 'Gate well does not pass: Pod db-2: expect is false. The rollout
        goes on when it does (rule: gates)', observedGeneration: 1, reason: GateFailed, status: 'True', type: Reconciling}
    - {lastTransitionTime: '2026-12-29T10:43:16Z', observedGeneration: 1, reason: GateFailed, status: 'False', type: Stalled}
    - {lastTransitionTime: '2026-12-29T10:43:16Z', observedGeneration: 1, reason: NothingMissing, status: 'True', type: Configured}
    lastProgressTime: '2026-12-29T10:43:22.444188Z'
    message: 'Gate well does not pass: Pod db-2: expect is false. The rollout goes on when it does (rule: gates)'
    observedGeneration: 1
    phase: Blocked
    phaseSince: '2026-12-29T10:43:27Z'
    reason: GateFailed
    release: {enteredAt: '2026-12-29T10:43:17.727185Z', id: ce841343c2, revisions: 0bb08567fd, startedAt: '2026-12-29T10:43:17.727185Z',
      state: Rolling, templates: 3f4d1ffe81}
    replacements:
    - blame: {runningSince: '2026-12-29T10:43:22.444188Z', seconds: 0}
      cause: Release
      clock: {runningSince: '2026-12-29T10:43:22.444188Z', seconds: 0}
      enteredAt: '2026-12-29T10:43:27.354249Z'
      failedChecks: true
      hooksDone: [fill]
      pod: db-2
      revision: db-5bdf9c9fb4
      run: d71ddd3aea
      since: '2026-12-29T10:43:22.444188Z'
      stage: Finishing
      state: Verifying
      successor: 997d2304-0ddb-4571-935e-de5df8c68c89
      uid: b84cf4ce-c8c9-4f30-8ea8-c9b4969546e8
      wasReady: true
    replicas: 3
    targetNames: db
    targets:
    - currentRevision: db-6bd9546c99
      name: db
      observedGeneration: 2
      ordinals: 0-2
      templates: {db-5bdf9c9fb4: 06c982cc14, db-6bd9546c99: 0e59ff7736}
      uid: 401c107a-0a62-4aa0-9ae1-bbd7064994ad
      updateRevision: db-5bdf9c9fb4
      updatedOrdinals: '2'
    updatedReplicas: 1
rejected_by_the_whole_gate:
  at: '2026-12-29T10:43:38.912100+00:00'
  uid: 2962a7c4-3216-4ea6-8fe5-9bad40112f59
  revisions: {db-6bd9546c99: 'db:1', db-5bdf9c9fb4: 'db:2'}
  releases: ['db:2']
  pods:
    db-0: {first: 68998b29-bde5-444c-b53f-b282dcca4dc0, replaced: false, image: 'db:1', ready: true}
    db-1: {first: 9d1c96d9-90c8-4cc6-8842-d2e98a3ba1bb, replaced: false, image: 'db:1', ready: true}
    db-2: {first: 0013ac54-983b-43a3-8db8-907bc8c23d04, replaced: true, image: 'db:2', ready: true, uid: 82479974-20f8-450b-aa79-13c632930c20}
  metadata:
    finalizers: [statefulrollout.io/cleanup]
  spec:
    gates:
    - name: well
      resource: {apiVersion: v1, kind: Pod, name: db-2, expect: 'object.spec.containers[0].image != ''db:2'''}
    progressDeadline: 10s
  status:
    availableReplicas: 3
    conditions:
    - {lastTransitionTime: '2026-12-29T10:43:19Z', observedGeneration: 1, reason: Added, status: 'True', type: Finalized}
    - {lastTransitionTime: '2026-12-29T10:43:21Z', message: 'Pod db-2 is not done after 10s. Gate well does not pass: Pod
        db-2: expect is false. The rollout goes on if it recovers. Otherwise fix the template, or go back with `rollout undo
        db -n test-19`', observedGeneration: 1, reason: ProgressDeadlineExceeded, status: 'False', type: Ready}
    - {lastTransitionTime: '2026-12-29T10:43:37Z', observedGeneration: 1, reason: ProgressDeadlineExceeded, status: 'False',
      type: Reconciling}
    - {lastTransitionTime: '2026-12-29T10:43:37Z', message: 'Pod db-2 is not done after 10s. Gate well does not pass: Pod
        db-2: expect is false. The rollout goes on if it recovers. Otherwise fix the template, or go back with `rollout undo
        db -n test-19`', observedGeneration: 1, reason: ProgressDeadlineExceeded, status: 'True', type: Stalled}
    - {lastTransitionTime: '2026-12-29T10:43:20Z', observedGeneration: 1, reason: NothingMissing, status: 'True', type: Configured}
    lastProgressTime: '2026-12-29T10:43:26.979709Z'
    message: 'Pod db-2 is not done after 10s. Gate well does not pass: Pod db-2: expect is false. The rollout goes on if it
      recovers. Otherwise fix the template, or go back with `rollout undo db -n test-19`'
    observedGeneration: 1
    phase: Failed
    phaseSince: '2026-12-29T10:43:37Z'
    reason: ProgressDeadlineExceeded
    release:
      enteredAt: '2026-12-29T10:43:37.547162Z'
      failedPods: [db-2]
      id: 070224bfec
      revisions: 344cc29f43
      startedAt: '2026-12-29T10:43:22.376336Z'
      state: Failed
      templates: 3f4d1ffe81
    replacements:
    - blame: {seconds: 10.567453}
      cause: Release
      clock: {seconds: 10.567453}
      enteredAt: '2026-12-29T10:43:37.547162Z'
      failedChecks: true
      hooksDone: [fill]
      pod: db-2
      revision: db-5bdf9c9fb4
      run: 687ac40365
      since: '2026-12-29T10:43:26.979709Z'
      stage: Finishing
      state: Rejected
      successor: 82479974-20f8-450b-aa79-13c632930c20
      uid: 0013ac54-983b-43a3-8db8-907bc8c23d04
      wasReady: true
    replicas: 3
    targetNames: db
    targets:
    - currentRevision: db-6bd9546c99
      name: db
      observedGeneration: 2
      ordinals: 0-2
      templates: {db-5bdf9c9fb4: 06c982cc14, db-6bd9546c99: 0e59ff7736}
      uid: 2962a7c4-3216-4ea6-8fe5-9bad40112f59
      updateRevision: db-5bdf9c9fb4
      updatedOrdinals: '2'
    updatedReplicas: 1
undoing_past_the_whole_gate:
  at: '2026-12-29T10:43:50.220379+00:00'
  uid: e3a17b5c-ecae-4119-b604-0aa1ca3a711b
  revisions: {db-5bdf9c9fb4: 'db:2', db-6bd9546c99: 'db:1'}
  releases: ['db:2', 'db:1']
  pods:
    db-0: {first: 00706831-58a3-46d8-afbb-c8123c497fc0, replaced: false, image: 'db:1', ready: true}
    db-1: {first: c77bd911-db30-4a04-a496-250002091b86, replaced: false, image: 'db:1', ready: true}
    db-2: {first: d9804ef3-944b-486f-9064-3040cec70867, replaced: true, image: 'db:2', ready: true, uid: 27c59768-41cb-4f52-9f86-2d9728305aba}
  metadata:
    finalizers: [statefulrollout.io/cleanup]
  spec:
    gates:
    - name: well
      resource: {apiVersion: v1, kind: Pod, name: db-2, expect: 'object.spec.containers[0].image != ''db:2'''}
    progressDeadline: 10s
  status:
    availableReplicas: 3
    conditions:
    - {lastTransitionTime: '2026-12-29T10:43:26Z', observedGeneration: 1, reason: Added, status: 'True', type: Finalized}
    - {lastTransitionTime: '2026-12-29T10:43:28Z', message: Running the beforePod hook drain for pod db-2, observedGeneration: 1,
      reason: RunningHook, status: 'False', type: Ready}
    - {lastTransitionTime: '2026-12-29T10:43:46Z', message: Running the beforePod hook drain for pod db-2, observedGeneration: 1,
      reason: RunningHook, status: 'True', type: Reconciling}
    - {lastTransitionTime: '2026-12-29T10:43:46Z', observedGeneration: 1, reason: RunningHook, status: 'False', type: Stalled}
    - {lastTransitionTime: '2026-12-29T10:43:26Z', observedGeneration: 1, reason: NothingMissing, status: 'True', type: Configured}
    lastProgressTime: '2026-12-29T10:43:47.224413Z'
    message: Running the beforePod hook drain for pod db-2
    observedGeneration: 1
    phase: Progressing
    phaseSince: '2026-12-29T10:43:46Z'
    reason: RunningHook
    release: {enteredAt: '2026-12-29T10:43:47.224413Z', id: 1920b15748, revisions: c28f5f3ded, startedAt: '2026-12-29T10:43:47.224413Z',
      state: Rolling, templates: 4901758aa3}
    replacements:
    - {cause: Release, drained: true, enteredAt: '2026-12-29T10:43:48.504626Z', failedChecks: true, pod: db-2, predecessor: d9804ef3-944b-486f-9064-3040cec70867,
      revision: db-6bd9546c99, run: eee9537dc0, since: '2026-12-29T10:43:48.504626Z', stage: Preparing, state: Draining, uid: 27c59768-41cb-4f52-9f86-2d9728305aba,
      wasReady: true}
    replicas: 3
    targetNames: db
    targets:
    - currentRevision: db-6bd9546c99
      name: db
      observedGeneration: 3
      ordinals: 0-2
      supersededOrdinals: {db-5bdf9c9fb4: '2'}
      templates: {db-5bdf9c9fb4: 06c982cc14, db-6bd9546c99: 0e59ff7736}
      uid: e3a17b5c-ecae-4119-b604-0aa1ca3a711b
      updateRevision: db-6bd9546c99
      updatedOrdinals: 0-1
    updatedReplicas: 2
rejected_by_a_gate_on_any_pod:
  at: '2026-12-29T10:43:48.488118+00:00'
  uid: 10b668fe-d7b4-4522-8563-8a2597528d46
  revisions: {db-6bd9546c99: 'db:1', db-5bdf9c9fb4: 'db:2'}
  releases: ['db:2']
  pods:
    db-0: {first: c9bbee9f-6635-4d4d-a65e-3eb5277b1b9c, replaced: false, image: 'db:1', ready: true}
    db-1: {first: e6cedb21-9cf8-4a86-9531-a8a5bc2e4ade, replaced: false, image: 'db:1', ready: true}
    db-2: {first: c533283c-acb0-4146-8501-4bcc7ea42019, replaced: true, image: 'db:2', ready: true, uid: dddc5220-6dc3-4345-bf85-7ab378440b04}
  metadata:
    finalizers: [statefulrollout.io/cleanup]
  spec:
    gates:
    - name: well
      http: {path: /well}
      pods: Any
    progressDeadline: 10s
  status:
    availableReplicas: 3
    conditions:
    - {lastTransitionTime: '2026-12-29T10:43:28Z', observedGeneration: 1, reason: Added, status: 'True', type: Finalized}
    - {lastTransitionTime: '2026-12-29T10:43:30Z', message: 'Pod db-2 is not done after 10s. Gate well does not pass: pod
        db-0: HTTP 503 (and 2 more pods). The rollout goes on if it recovers. Otherwise fix the template, or go back with
        `rollout undo db -n test-21`. To replace pod db-1 all the same, run `rollout replace db db-1 -n test-21`', observedGeneration: 1,
      reason: ProgressDeadlineExceeded, status: 'False', type: Ready}
    - {lastTransitionTime: '2026-12-29T10:43:47Z', observedGeneration: 1, reason: ProgressDeadlineExceeded, status: 'False',
      type: Reconciling}
    - {lastTransitionTime: '2026-12-29T10:43:47Z', message: 'Pod db-2 is not done after 10s. Gate well does not pass: pod
        db-0: HTTP 503 (and 2 more pods). The rollout goes on if it recovers. Otherwise fix the template, or go back with
        `rollout undo db -n test-21`. To replace pod db-1 all the same, run `rollout replace db db-1 -n test-21`', observedGeneration: 1,
      reason: ProgressDeadlineExceeded, status: 'True', type: Stalled}
    - {lastTransitionTime: '2026-12-29T10:43:28Z', observedGeneration: 1, reason: NothingMissing, status: 'True', type: Configured}
    lastProgressTime: '2026-12-29T10:43:36.305034Z'
    message: 'Pod db-2 is not done after 10s. Gate well does not pass: pod db-0: HTTP 503 (and 2 more pods). The rollout goes
      on if it recovers. Otherwise fix the template, or go back with `rollout undo db -n test-21`. To replace pod db-1 all
      the same, run `rollout replace db db-1 -n test-21`'
    observedGeneration: 1
    phase: Failed
    phaseSince: '2026-12-29T10:43:47Z'
    reason: ProgressDeadlineExceeded
    release:
      enteredAt: '2026-12-29T10:43:47.093167Z'
      failedPods: [db-2]
      id: 17677aea9e
      revisions: f26af7da4c
      startedAt: '2026-12-29T10:43:30.407443Z'
      state: Failed
      templates: 3f4d1ffe81
    replacements:
    - cause: Release
      clock: {seconds: 10.788133}
      enteredAt: '2026-12-29T10:43:47.093167Z'
      failedChecks: true
      hooksDone: [fill]
      pod: db-2
      revision: db-5bdf9c9fb4
      run: d0d679ea61
      since: '2026-12-29T10:43:36.305034Z'
      stage: Finishing
      state: Rejected
      successor: dddc5220-6dc3-4345-bf85-7ab378440b04
      uid: c533283c-acb0-4146-8501-4bcc7ea42019
      wasReady: true
    replicas: 3
    targetNames: db
    targets:
    - currentRevision: db-6bd9546c99
      name: db
      observedGeneration: 2
      ordinals: 0-2
      templates: {db-5bdf9c9fb4: 06c982cc14, db-6bd9546c99: 0e59ff7736}
      uid: 10b668fe-d7b4-4522-8563-8a2597528d46
      updateRevision: db-5bdf9c9fb4
      updatedOrdinals: '2'
    updatedReplicas: 1
at_a_step:
  at: '2026-12-29T10:43:41.438704+00:00'
  uid: 36ba217f-b8bd-421e-9b5d-de15242320b8
  revisions: {db-6bd9546c99: 'db:1', db-5bdf9c9fb4: 'db:2'}
  releases: ['db:2']
  pods:
    db-0: {first: ebe68f9c-86e1-4a5c-af2a-367ff3b5f83d, replaced: false, image: 'db:1', ready: true}
    db-1: {first: 1e7cf5d7-5678-4f1e-b41b-e73c2bd63efd, replaced: false, image: 'db:1', ready: true}
    db-2: {first: dccebdd3-b8a5-4793-95cd-343753396d4b, replaced: true, image: 'db:2', ready: true, uid: 5d7e87c4-2543-4c8c-94ea-0513bc74f814}
  metadata:
    finalizers: [statefulrollout.io/cleanup]
  spec:
    steps:
    - {pods: 1}
    - {pods: 2}
  status:
    availableReplicas: 3
    conditions:
    - {lastTransitionTime: '2026-12-29T10:43:29Z', observedGeneration: 1, reason: Added, status: 'True', type: Finalized}
    - {lastTransitionTime: '2026-12-29T10:43:30Z', message: 'Step 1 of 2 is reached, with 1 pod updated. Go on with `rollout
        promote db -n test-22` (rule: steps)', observedGeneration: 1, reason: AwaitingPromotion, status: 'False', type: Ready}
    - {lastTransitionTime: '2026-12-29T10:43:30Z', message: 'Step 1 of 2 is reached, with 1 pod updated. Go on with `rollout
        promote db -n test-22` (rule: steps)', observedGeneration: 1, reason: AwaitingPromotion, status: 'True', type: Reconciling}
    - {lastTransitionTime: '2026-12-29T10:43:29Z', observedGeneration: 1, reason: AwaitingPromotion, status: 'False', type: Stalled}
    - {lastTransitionTime: '2026-12-29T10:43:29Z', observedGeneration: 1, reason: NothingMissing, status: 'True', type: Configured}
    lastProgressTime: '2026-12-29T10:43:39.799249Z'
    message: 'Step 1 of 2 is reached, with 1 pod updated. Go on with `rollout promote db -n test-22` (rule: steps)'
    observedGeneration: 1
    phase: Paused
    phaseSince: '2026-12-29T10:43:39Z'
    reason: AwaitingPromotion
    release: {enteredAt: '2026-12-29T10:43:39.799249Z', id: db03957fa3, revisions: d0b7911f1e, startedAt: '2026-12-29T10:43:31.128430Z',
      state: AtStep, stepReachedAt: '2026-12-29T10:43:39.799249Z', templates: 3f4d1ffe81}
    replicas: 3
    targetNames: db
    targets:
    - currentRevision: db-6bd9546c99
      name: db
      observedGeneration: 2
      ordinals: 0-2
      templates: {db-5bdf9c9fb4: 06c982cc14, db-6bd9546c99: 0e59ff7736}
      uid: 36ba217f-b8bd-421e-9b5d-de15242320b8
      updateRevision: db-5bdf9c9fb4
      updatedOrdinals: '2'
    updatedReplicas: 1
past_a_step:
  at: '2026-12-29T10:43:51.054096+00:00'
  uid: 248819f7-8c28-411c-80ec-639ef96f53e6
  revisions: {db-6bd9546c99: 'db:1', db-5bdf9c9fb4: 'db:2'}
  releases: ['db:2']
  pods:
    db-0: {first: 3f56e907-be68-477e-99b9-001e8dc96299, replaced: false, image: 'db:1', ready: true}
    db-1: {first: 2375e67d-d655-4eba-a075-44e71f50dee9, replaced: false, image: 'db:1', ready: true}
    db-2: {first: 60c1848c-8377-4741-82d5-cdd09a6e153e, replaced: true, image: 'db:2', ready: true, uid: f5a7a6dd-ed6a-403e-a318-709a8d91b5b8}
  metadata:
    finalizers: [statefulrollout.io/cleanup]
    annotations: {statefulrollout.io/promote: 2977595e6f/0}
  spec:
    steps:
    - {pods: 1}
    - {pods: 2}
  status:
    availableReplicas: 3
    conditions:
    - {lastTransitionTime: '2026-12-29T10:43:35Z', observedGeneration: 1, reason: Added, status: 'True', type: Finalized}
    - {lastTransitionTime: '2026-12-29T10:43:38Z', message: Running the beforePod hook drain for pod db-1, observedGeneration: 1,
      reason: RunningHook, status: 'False', type: Ready}
    - {lastTransitionTime: '2026-12-29T10:43:38Z', message: Running the beforePod hook drain for pod db-1, observedGeneration: 1,
      reason: RunningHook, status: 'True', type: Reconciling}
    - {lastTransitionTime: '2026-12-29T10:43:35Z', observedGeneration: 1, reason: RunningHook, status: 'False', type: Stalled}
    - {lastTransitionTime: '2026-12-29T10:43:35Z', observedGeneration: 1, reason: NothingMissing, status: 'True', type: Configured}
    lastProgressTime: '2026-12-29T10:43:49.061643Z'
    message: Running the beforePod hook drain for pod db-1
    observedGeneration: 1
    phase: Progressing
    phaseSince: '2026-12-29T10:43:49Z'
    reason: RunningHook
    release: {enteredAt: '2026-12-29T10:43:49.061643Z', id: 2977595e6f, revisions: 8067d6de7f, startedAt: '2026-12-29T10:43:38.461636Z',
      state: Rolling, step: 1, templates: 3f4d1ffe81}
    replacements:
    - {cause: Release, drained: true, enteredAt: '2026-12-29T10:43:50.187697Z', pod: db-1, revision: db-5bdf9c9fb4, run: 2a35924c1c,
      since: '2026-12-29T10:43:50.187697Z', stage: Preparing, state: Draining, uid: 2375e67d-d655-4eba-a075-44e71f50dee9,
      wasReady: true}
    replicas: 3
    targetNames: db
    targets:
    - currentRevision: db-6bd9546c99
      name: db
      observedGeneration: 2
      ordinals: 0-2
      templates: {db-5bdf9c9fb4: 06c982cc14, db-6bd9546c99: 0e59ff7736}
      uid: 248819f7-8c28-411c-80ec-639ef96f53e6
      updateRevision: db-5bdf9c9fb4
      updatedOrdinals: '2'
    updatedReplicas: 1
paused:
  at: '2026-12-29T10:44:18.144197+00:00'
  uid: a7177889-42d2-4288-b70b-8e5ef527cbe9
  revisions: {db-6bd9546c99: 'db:1', db-5bdf9c9fb4: 'db:2'}
  releases: ['db:2']
  pods:
    db-0: {first: 40b4470a-99bb-4c32-bd60-026e867f3bd2, replaced: false, image: 'db:1', ready: true}
    db-1: {first: f7bc0411-649a-4d4c-b5d4-898bd304ca8e, replaced: false, image: 'db:1', ready: true}
    db-2: {first: 53a9bca6-ae24-414f-b527-b37373086e63, replaced: true, image: 'db:2', ready: false, uid: b124d390-8404-4af2-be9c-bc4774467aba}
  metadata:
    finalizers: [statefulrollout.io/cleanup]
  spec: {paused: true}
  status:
    availableReplicas: 2
    conditions:
    - {lastTransitionTime: '2026-12-29T10:44:04Z', observedGeneration: 1, reason: Added, status: 'True', type: Finalized}
    - {lastTransitionTime: '2026-12-29T10:44:05Z', message: 'spec.paused is true. Go on with `rollout resume db -n test-24`
        (rule: paused)', observedGeneration: 2, reason: Paused, status: 'False', type: Ready}
    - {lastTransitionTime: '2026-12-29T10:44:05Z', message: 'spec.paused is true. Go on with `rollout resume db -n test-24`
        (rule: paused)', observedGeneration: 2, reason: Paused, status: 'True', type: Reconciling}
    - {lastTransitionTime: '2026-12-29T10:44:04Z', observedGeneration: 2, reason: Paused, status: 'False', type: Stalled}
    - {lastTransitionTime: '2026-12-29T10:44:04Z', observedGeneration: 2, reason: NothingMissing, status: 'True', type: Configured}
    lastProgressTime: '2026-12-29T10:44:10.715120Z'
    message: 'spec.paused is true. Go on with `rollout resume db -n test-24` (rule: paused)'
    observedGeneration: 2
    phase: Paused
    phaseSince: '2026-12-29T10:44:16Z'
    reason: Paused
    release: {enteredAt: '2026-12-29T10:44:16.839220Z', id: 0e2600527f, revisions: e96886f0b1, startedAt: '2026-12-29T10:44:05.699515Z',
      state: Frozen, templates: 3f4d1ffe81}
    replacements:
    - blame: {seconds: 6.1241}
      cause: Release
      clock: {seconds: 6.1241}
      enteredAt: '2026-12-29T10:44:10.715120Z'
      pod: db-2
      revision: db-5bdf9c9fb4
      run: 503ea57a61
      since: '2026-12-29T10:44:10.715120Z'
      stage: Replacing
      state: Starting
      uid: 53a9bca6-ae24-414f-b527-b37373086e63
      wasReady: true
    replicas: 3
    targetNames: db
    targets:
    - currentRevision: db-6bd9546c99
      name: db
      observedGeneration: 2
      ordinals: 0-2
      templates: {db-5bdf9c9fb4: 06c982cc14, db-6bd9546c99: 0e59ff7736}
      uid: a7177889-42d2-4288-b70b-8e5ef527cbe9
      updateRevision: db-5bdf9c9fb4
      updatedOrdinals: '2'
    updatedReplicas: 1
failed:
  at: '2026-12-29T10:44:15.423232+00:00'
  uid: 8135cdc7-dca6-44af-a265-dcd72614bce9
  revisions: {db-6bd9546c99: 'db:1', db-659b4f9654: 'db:2-crash'}
  releases: ['db:2-crash']
  pods:
    db-0: {first: b7674584-987d-4253-a81d-c727e3256f83, replaced: false, image: 'db:1', ready: true}
    db-1: {first: bd92effd-0d88-48a2-ac4f-478da25f1ccd, replaced: false, image: 'db:1', ready: true}
    db-2: {first: 3d853c3f-3c01-4c16-904d-e2e91acc583a, replaced: true, image: 'db:2-crash', ready: false, uid: ce138a58-c576-4ca3-a73a-2d1ab670dcf1}
  metadata:
    finalizers: [statefulrollout.io/cleanup]
  spec: {progressDeadline: 10s}
  status:
    availableReplicas: 2
    conditions:
    - {lastTransitionTime: '2026-12-29T10:43:57Z', observedGeneration: 1, reason: Added, status: 'True', type: Finalized}
    - {lastTransitionTime: '2026-12-29T10:43:58Z', message: 'Pod db-2 is not done after 10s. Container main is in CrashLoopBackOff.
        The rollout goes on if it recovers. Otherwise fix the template, or go back with `rollout undo db -n test-25`', observedGeneration: 1,
      reason: ProgressDeadlineExceeded, status: 'False', type: Ready}
    - {lastTransitionTime: '2026-12-29T10:44:12Z', observedGeneration: 1, reason: ProgressDeadlineExceeded, status: 'False',
      type: Reconciling}
    - {lastTransitionTime: '2026-12-29T10:44:12Z', message: 'Pod db-2 is not done after 10s. Container main is in CrashLoopBackOff.
        The rollout goes on if it recovers. Otherwise fix the template, or go back with `rollout undo db -n test-25`', observedGeneration: 1,
      reason: ProgressDeadlineExceeded, status: 'True', type: Stalled}
    - {lastTransitionTime: '2026-12-29T10:43:57Z', observedGeneration: 1, reason: NothingMissing, status: 'True', type: Configured}
    lastProgressTime: '2026-12-29T10:44:00.729146Z'
    message: Pod db-2 is not done after 10s. Container main is in CrashLoopBackOff. The rollout goes on if it recovers. Otherwise
      fix the template, or go back with `rollout undo db -n test-25`
    observedGeneration: 1
    phase: Failed
    phaseSince: '2026-12-29T10:44:12Z'
    reason: ProgressDeadlineExceeded
    release:
      enteredAt: '2026-12-29T10:44:12.531233Z'
      failedPods: [db-2]
      id: a0c8eb13fc
      restarts: {ce138a58-c576-4ca3-a73a-2d1ab670dcf1/main: 3}
      revisions: c34559edfe
      startedAt: '2026-12-29T10:43:58.765141Z'
      state: Failed
      templates: 4b78d27827
    replacements:
    - blame: {seconds: 11.802087}
      cause: Release
      clock: {seconds: 11.802087}
      enteredAt: '2026-12-29T10:44:12.531233Z'
      fault: CrashLoopBackOff
      pod: db-2
      revision: db-659b4f9654
      run: 5f51b915be
      since: '2026-12-29T10:44:00.729146Z'
      stage: Replacing
      state: Rejected
      uid: 3d853c3f-3c01-4c16-904d-e2e91acc583a
      wasReady: true
    replicas: 3
    targetNames: db
    targets:
    - currentRevision: db-6bd9546c99
      name: db
      observedGeneration: 2
      ordinals: 0-2
      templates: {db-659b4f9654: e3f2cd2051, db-6bd9546c99: 0e59ff7736}
      uid: 8135cdc7-dca6-44af-a265-dcd72614bce9
      updateRevision: db-659b4f9654
      updatedOrdinals: '2'
    updatedReplicas: 1
failed_its_analysis:
  at: '2026-12-29T10:44:28.581057+00:00'
  uid: 3a4cf532-8a7c-4514-8b12-e4b0ff878d84
  revisions: {db-6bd9546c99: 'db:1', db-5bdf9c9fb4: 'db:2'}
  releases: ['db:2']
  pods:
    db-0: {first: 0d71d1c6-1e54-44c2-a33a-85d055ffdd5f, replaced: false, image: 'db:1', ready: true}
    db-1: {first: 0bc115df-b97d-47d9-8bad-90febc7d0073, replaced: false, image: 'db:1', ready: true}
    db-2: {first: 1200fe1f-6dc4-46f5-a3c5-34c60164705a, replaced: true, image: 'db:2', ready: true, uid: 13bf8d7b-430d-42d5-904a-49c4d26a617e}
  metadata:
    finalizers: [statefulrollout.io/cleanup]
  spec:
    analysis:
    - name: measure
      http: {path: /measure}
      interval: 1s
  status:
    availableReplicas: 3
    conditions:
    - {lastTransitionTime: '2026-12-29T10:44:16Z', observedGeneration: 1, reason: Added, status: 'True', type: Finalized}
    - {lastTransitionTime: '2026-12-29T10:44:18Z', message: 'Analysis measure has failed 1 time: pod db-2: HTTP 500. Try again
        with `rollout retry db -n test-26`, fix the template, or go back with `rollout undo db -n test-26`', observedGeneration: 1,
      reason: AnalysisFailed, status: 'False', type: Ready}
    - {lastTransitionTime: '2026-12-29T10:44:27Z', observedGeneration: 1, reason: AnalysisFailed, status: 'False', type: Reconciling}
    - {lastTransitionTime: '2026-12-29T10:44:27Z', message: 'Analysis measure has failed 1 time: pod db-2: HTTP 500. Try again
        with `rollout retry db -n test-26`, fix the template, or go back with `rollout undo db -n test-26`', observedGeneration: 1,
      reason: AnalysisFailed, status: 'True', type: Stalled}
    - {lastTransitionTime: '2026-12-29T10:44:16Z', observedGeneration: 1, reason: NothingMissing, status: 'True', type: Configured}
    lastProgressTime: '2026-12-29T10:44:26.834617Z'
    message: 'Analysis measure has failed 1 time: pod db-2: HTTP 500. Try again with `rollout retry db -n test-26`, fix the
      template, or go back with `rollout undo db -n test-26`'
    observedGeneration: 1
    phase: Failed
    phaseSince: '2026-12-29T10:44:27Z'
    reason: AnalysisFailed
    release:
      analysis:
      - {failed: 1, measuredAt: '2026-12-29T10:44:27.507502Z', message: 'pod db-2: HTTP 500', name: measure, outcome: Failed,
        pods: 1}
      enteredAt: '2026-12-29T10:44:27.507502Z'
      failedAnalysis: measure
      id: 9b41fe3ab0
      revisions: f6159200e7
      startedAt: '2026-12-29T10:44:18.491592Z'
      state: Failed
      templates: 3f4d1ffe81
    replicas: 3
    targetNames: db
    targets:
    - currentRevision: db-6bd9546c99
      name: db
      observedGeneration: 2
      ordinals: 0-2
      templates: {db-5bdf9c9fb4: 06c982cc14, db-6bd9546c99: 0e59ff7736}
      uid: 3a4cf532-8a7c-4514-8b12-e4b0ff878d84
      updateRevision: db-5bdf9c9fb4
      updatedOrdinals: '2'
    updatedReplicas: 1
about_to_roll_back:
  at: '2026-12-29T10:44:30.762940+00:00'
  uid: c93cfcaa-c381-41af-b0d5-f0d1ae8a27bb
  revisions: {db-6bd9546c99: 'db:1', db-659b4f9654: 'db:2-crash'}
  releases: ['db:2-crash']
  pods:
    db-0: {first: 7cc313ca-17e6-4b41-baa6-f3cb09cb028d, replaced: false, image: 'db:1', ready: true}
    db-1: {first: 90ca3591-7bbd-4d77-bfd3-1b01714ea0de, replaced: false, image: 'db:1', ready: true}
    db-2: {first: 8b745d39-1e6a-41f8-bbcd-fc8a5f0f7422, replaced: true, image: 'db:2-crash', ready: false, uid: aea174f0-7c21-4d01-8f9e-6a0d49c0a4ef}
  metadata:
    finalizers: [statefulrollout.io/cleanup]
  spec: {progressDeadline: 10s, onFailure: Rollback}
  status:
    availableReplicas: 2
    conditions:
    - {lastTransitionTime: '2026-12-29T10:44:11Z', observedGeneration: 1, reason: Added, status: 'True', type: Finalized}
    - {lastTransitionTime: '2026-12-29T10:44:14Z', message: 'statefulsets.apps "db" is forbidden: User "system:serviceaccount:test-27:rollout-142"
        cannot patch resource "statefulsets" in API group "apps" in the namespace "test-27". It is tried again', observedGeneration: 1,
      reason: ReconcileError, status: 'False', type: Ready}
    - {lastTransitionTime: '2026-12-29T10:44:29Z', observedGeneration: 1, reason: ReconcileError, status: 'False', type: Reconciling}
    - {lastTransitionTime: '2026-12-29T10:44:29Z', message: 'statefulsets.apps "db" is forbidden: User "system:serviceaccount:test-27:rollout-142"
        cannot patch resource "statefulsets" in API group "apps" in the namespace "test-27". It is tried again', observedGeneration: 1,
      reason: ReconcileError, status: 'True', type: Stalled}
    - {lastTransitionTime: '2026-12-29T10:44:11Z', observedGeneration: 1, reason: NothingMissing, status: 'True', type: Configured}
    lastProgressTime: '2026-12-29T10:44:19.646357Z'
    message: 'statefulsets.apps "db" is forbidden: User "system:serviceaccount:test-27:rollout-142" cannot patch resource
      "statefulsets" in API group "apps" in the namespace "test-27". It is tried again'
    observedGeneration: 1
    phase: Failed
    phaseSince: '2026-12-29T10:44:29Z'
    reason: ReconcileError
    release:
      enteredAt: '2026-12-29T10:44:29.928934Z'
      failedPods: [db-2]
      id: b78d296cfe
      restarts: {aea174f0-7c21-4d01-8f9e-6a0d49c0a4ef/main: 3}
      revisions: c75d00790d
      startedAt: '2026-12-29T10:44:15.475359Z'
      state: RollingBack
      templates: 4b78d27827
    replacements:
    - blame: {seconds: 10.282577}
      cause: Release
      clock: {seconds: 10.282577}
      enteredAt: '2026-12-29T10:44:29.928934Z'
      fault: CrashLoopBackOff
      pod: db-2
      revision: db-659b4f9654
      run: bde12b77f6
      since: '2026-12-29T10:44:19.646357Z'
      stage: Replacing
      state: Rejected
      uid: 8b745d39-1e6a-41f8-bbcd-fc8a5f0f7422
      wasReady: true
    replicas: 3
    rollback:
      generations: {db: 2}
      message: Pod db-2 is not done after 10s. Container main is in CrashLoopBackOff
      revisions: c75d00790d
      templates: 4b78d27827
    targetNames: db
    targets:
    - currentRevision: db-6bd9546c99
      name: db
      observedGeneration: 2
      ordinals: 0-2
      templates: {db-659b4f9654: e3f2cd2051, db-6bd9546c99: 0e59ff7736}
      uid: c93cfcaa-c381-41af-b0d5-f0d1ae8a27bb
      updateRevision: db-659b4f9654
      updatedOrdinals: '2'
    updatedReplicas: 1
rolling_back:
  at: '2026-12-29T10:44:35.838715+00:00'
  uid: faff8579-5a69-43db-8bcb-4901dcdf50db
  revisions: {db-659b4f9654: 'db:2-crash', db-6bd9546c99: 'db:1'}
  releases: ['db:2-crash', 'db:1']
  pods:
    db-0: {first: eb7df67b-2d0c-475d-a5ff-6c6ea9e4b1ce, replaced: false, image: 'db:1', ready: true}
    db-1: {first: 7f0a8584-baec-4714-9489-edce2820e75e, replaced: false, image: 'db:1', ready: true}
    db-2: {first: b6437534-7d8f-4f7f-aa63-3fef3ed583c2, replaced: true, image: 'db:1', ready: false, uid: 9d572d3f-89e7-4483-93a2-424e54d4821b}
  metadata:
    finalizers: [statefulrollout.io/cleanup]
  spec: {progressDeadline: 10s, onFailure: Rollback}
  status:
    availableReplicas: 2
    conditions:
    - {lastTransitionTime: '2026-12-29T10:44:17Z', observedGeneration: 1, reason: Added, status: 'True', type: Finalized}
    - {lastTransitionTime: '2026-12-29T10:44:18Z', message: 'Replacing: Pod db-2 does not exist', observedGeneration: 1, reason: ReplacingPods,
      status: 'False', type: Ready}
    - {lastTransitionTime: '2026-12-29T10:44:34Z', message: 'Replacing: Pod db-2 does not exist', observedGeneration: 1, reason: ReplacingPods,
      status: 'True', type: Reconciling}
    - {lastTransitionTime: '2026-12-29T10:44:34Z', observedGeneration: 1, reason: ReplacingPods, status: 'False', type: Stalled}
    - {lastTransitionTime: '2026-12-29T10:44:17Z', observedGeneration: 1, reason: NothingMissing, status: 'True', type: Configured}
    lastProgressTime: '2026-12-29T10:44:35.294647Z'
    message: 'Replacing: Pod db-2 does not exist'
    observedGeneration: 1
    phase: Progressing
    phaseSince: '2026-12-29T10:44:34Z'
    reason: ReplacingPods
    release: {enteredAt: '2026-12-29T10:44:35.087030Z', id: 7dad4b396f, revisions: 99c9ff8832, startedAt: '2026-12-29T10:44:35.087030Z',
      state: Rolling, templates: 4901758aa3}
    replacements:
    - cause: Fix
      clock: {runningSince: '2026-12-29T10:44:35.294647Z', seconds: 0}
      enteredAt: '2026-12-29T10:44:35.294647Z'
      pod: db-2
      revision: db-6bd9546c99
      run: b732a922c4
      since: '2026-12-29T10:44:35.294647Z'
      stage: Replacing
      state: Starting
      uid: 62af78de-2021-4a5b-bf32-08ebd5859d84
    replicas: 3
    rollback: {message: Pod db-2 is not done after 10s. Container main is in CrashLoopBackOff, revisions: a3620eaba1, templates: 4b78d27827}
    targetNames: db
    targets:
    - currentRevision: db-6bd9546c99
      name: db
      observedGeneration: 3
      ordinals: 0-2
      supersededOrdinals: {db-659b4f9654: '2'}
      templates: {db-6bd9546c99: 0e59ff7736}
      uid: faff8579-5a69-43db-8bcb-4901dcdf50db
      updateRevision: db-6bd9546c99
      updatedOrdinals: 0-1
    updatedReplicas: 2
before_the_release:
  at: '2026-12-29T10:44:28.632992+00:00'
  uid: 167c3d52-c898-4542-b648-941c77796470
  revisions: {db-6bd9546c99: 'db:1', db-5bdf9c9fb4: 'db:2'}
  releases: ['db:2']
  pods:
    db-0: {first: c4c3a3ba-fca6-4e34-9ec2-9498cdcc4301, replaced: false, image: 'db:1', ready: true}
    db-1: {first: 44fadaa2-58a5-491c-bd34-9c9d155632a0, replaced: false, image: 'db:1', ready: true}
    db-2: {first: 2dc23bff-753f-40de-8267-f88263d59016, replaced: false, image: 'db:1', ready: true}
  metadata:
    finalizers: [statefulrollout.io/cleanup]
  spec:
    hooks:
      beforePod:
      - name: drain
        http: {path: /drain}
      afterPod:
      - name: fill
        http: {path: /fill}
      beforeRelease:
      - name: backup
        http: {path: /backup}
      afterRelease:
      - name: balance
        http: {path: /balance}
  status:
    availableReplicas: 3
    conditions:
    - {lastTransitionTime: '2026-12-29T10:44:22Z', observedGeneration: 1, reason: Added, status: 'True', type: Finalized}
    - {lastTransitionTime: '2026-12-29T10:44:25Z', message: Running the beforeRelease hook backup, observedGeneration: 1,
      reason: RunningHook, status: 'False', type: Ready}
    - {lastTransitionTime: '2026-12-29T10:44:25Z', message: Running the beforeRelease hook backup, observedGeneration: 1,
      reason: RunningHook, status: 'True', type: Reconciling}
    - {lastTransitionTime: '2026-12-29T10:44:22Z', observedGeneration: 1, reason: RunningHook, status: 'False', type: Stalled}
    - {lastTransitionTime: '2026-12-29T10:44:23Z', observedGeneration: 1, reason: NothingMissing, status: 'True', type: Configured}
    lastProgressTime: '2026-12-29T10:44:26.280720Z'
    message: Running the beforeRelease hook backup
    observedGeneration: 1
    phase: Progressing
    phaseSince: '2026-12-29T10:44:25Z'
    reason: RunningHook
    release: {enteredAt: '2026-12-29T10:44:26.280720Z', id: 76b183d88b, revisions: 7325a18e8d, startedAt: '2026-12-29T10:44:26.280720Z',
      state: Rolling, templates: 3f4d1ffe81}
    releaseHooks: {pod: db-0, release: 76b183d88b, running: true}
    replicas: 3
    targetNames: db
    targets:
    - currentRevision: db-6bd9546c99
      name: db
      observedGeneration: 2
      ordinals: 0-2
      templates: {db-5bdf9c9fb4: 06c982cc14, db-6bd9546c99: 0e59ff7736}
      uid: 167c3d52-c898-4542-b648-941c77796470
      updateRevision: db-5bdf9c9fb4
    updatedReplicas: 0
owing_after_release:
  at: '2026-12-29T10:44:31.804632+00:00'
  uid: 6cab85e9-5da9-4fb2-b6c5-a829c14ce8b5
  revisions: {db-6bd9546c99: 'db:1', db-5bdf9c9fb4: 'db:2'}
  releases: ['db:2']
  pods:
    db-0: {first: b4cc107a-6657-4bfb-9aaf-d6410cdff02c, replaced: false, image: 'db:1', ready: true}
    db-1: {first: 0e280678-f527-4659-9c52-debaa8d167dc, replaced: false, image: 'db:1', ready: true}
    db-2: {first: 27896a20-d2a2-4f49-a4c3-809768950bb0, replaced: true, image: 'db:2', ready: false, uid: d808339f-cd32-4e3a-8920-f2f078f7f56f}
  metadata:
    finalizers: [statefulrollout.io/cleanup]
  spec:
    hooks:
      beforePod:
      - name: drain
        http: {path: /drain}
      afterPod:
      - name: fill
        http: {path: /fill}
      beforeRelease:
      - name: backup
        http: {path: /backup}
      afterRelease:
      - name: balance
        http: {path: /balance}
  status:
    availableReplicas: 2
    conditions:
    - {lastTransitionTime: '2026-12-29T10:44:26Z', observedGeneration: 1, reason: Added, status: 'True', type: Finalized}
    - {lastTransitionTime: '2026-12-29T10:44:28Z', message: 'Replacing: Pod db-2 is terminating', observedGeneration: 1, reason: ReplacingPods,
      status: 'False', type: Ready}
    - {lastTransitionTime: '2026-12-29T10:44:28Z', message: 'Replacing: Pod db-2 is terminating', observedGeneration: 1, reason: ReplacingPods,
      status: 'True', type: Reconciling}
    - {lastTransitionTime: '2026-12-29T10:44:26Z', observedGeneration: 1, reason: ReplacingPods, status: 'False', type: Stalled}
    - {lastTransitionTime: '2026-12-29T10:44:26Z', observedGeneration: 1, reason: NothingMissing, status: 'True', type: Configured}
    lastProgressTime: '2026-12-29T10:44:30.880575Z'
    message: 'Replacing: Pod db-2 is terminating'
    observedGeneration: 1
    phase: Progressing
    phaseSince: '2026-12-29T10:44:28Z'
    reason: ReplacingPods
    release: {enteredAt: '2026-12-29T10:44:28.475288Z', id: ee8a569fd5, revisions: 01f9d2fadc, startedAt: '2026-12-29T10:44:28.475288Z',
      state: Rolling, templates: 3f4d1ffe81}
    releaseHooks:
      beforeDone: [backup]
      release: ee8a569fd5
    replacements:
    - blame: {runningSince: '2026-12-29T10:44:30.880575Z', seconds: 0}
      cause: Release
      clock: {runningSince: '2026-12-29T10:44:30.880575Z', seconds: 0}
      enteredAt: '2026-12-29T10:44:30.880575Z'
      pod: db-2
      revision: db-5bdf9c9fb4
      run: cf74d573bc
      since: '2026-12-29T10:44:30.880575Z'
      stage: Replacing
      state: Starting
      uid: 27896a20-d2a2-4f49-a4c3-809768950bb0
      wasReady: true
    replicas: 3
    targetNames: db
    targets:
    - currentRevision: db-6bd9546c99
      name: db
      observedGeneration: 2
      ordinals: 0-2
      templates: {db-5bdf9c9fb4: 06c982cc14, db-6bd9546c99: 0e59ff7736}
      uid: 6cab85e9-5da9-4fb2-b6c5-a829c14ce8b5
      updateRevision: db-5bdf9c9fb4
    updatedReplicas: 0
after_the_release:
  at: '2026-12-29T10:44:35.038632+00:00'
  uid: 03cfb39f-dd3e-4d88-be7c-60e65cb9fe75
  revisions: {db-6bd9546c99: 'db:1', db-5bdf9c9fb4: 'db:2'}
  releases: ['db:2']
  pods:
    db-0: {first: 6daa85b1-0afc-4bb0-beba-8b725bdc80d1, replaced: true, image: 'db:2', ready: true, uid: d646d000-0403-481a-b487-a6100cf20384}
    db-1: {first: fcb4eb31-98ae-4fee-a7e1-400445807b0b, replaced: true, image: 'db:2', ready: true, uid: 994f1ad5-4380-4c67-93d0-589d8e8d611f}
    db-2: {first: 3e8aae60-afb5-42a2-ad91-0b0d9d129b5d, replaced: true, image: 'db:2', ready: true, uid: b6aee945-5602-469b-b143-3a10e5279a3d}
  metadata:
    finalizers: [statefulrollout.io/cleanup]
  spec:
    hooks:
      beforePod:
      - name: drain
        http: {path: /drain}
      afterPod:
      - name: fill
        http: {path: /fill}
      beforeRelease:
      - name: backup
        http: {path: /backup}
      afterRelease:
      - name: balance
        http: {path: /balance}
  status:
    availableReplicas: 3
    conditions:
    - {lastTransitionTime: '2026-12-29T10:44:24Z', observedGeneration: 1, reason: Added, status: 'True', type: Finalized}
    - {lastTransitionTime: '2026-12-29T10:44:27Z', message: Running the afterRelease hook balance, observedGeneration: 1,
      reason: RunningHook, status: 'False', type: Ready}
    - {lastTransitionTime: '2026-12-29T10:44:27Z', message: Running the afterRelease hook balance, observedGeneration: 1,
      reason: RunningHook, status: 'True', type: Reconciling}
    - {lastTransitionTime: '2026-12-29T10:44:24Z', observedGeneration: 1, reason: RunningHook, status: 'False', type: Stalled}
    - {lastTransitionTime: '2026-12-29T10:44:24Z', observedGeneration: 1, reason: NothingMissing, status: 'True', type: Configured}
    lastProgressTime: '2026-12-29T10:44:34.343361Z'
    message: Running the afterRelease hook balance
    observedGeneration: 1
    phase: Progressing
    phaseSince: '2026-12-29T10:44:27Z'
    reason: RunningHook
    release: {enteredAt: '2026-12-29T10:44:27.606659Z', id: 39270e7c92, revisions: 72c229d9af, startedAt: '2026-12-29T10:44:27.606659Z',
      state: Rolling, templates: 3f4d1ffe81}
    releaseHooks:
      beforeDone: [backup]
      endingSince: '2026-12-29T10:44:34.343361Z'
      pod: db-0
      release: 39270e7c92
    replicas: 3
    targetNames: db
    targets:
    - currentRevision: db-6bd9546c99
      name: db
      observedGeneration: 2
      ordinals: 0-2
      templates: {db-5bdf9c9fb4: 06c982cc14, db-6bd9546c99: 0e59ff7736}
      uid: 03cfb39f-dd3e-4d88-be7c-60e65cb9fe75
      updateRevision: db-5bdf9c9fb4
      updatedOrdinals: 0-2
    updatedReplicas: 3
