apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: statefulrollouts.statefulrollout.io
spec:
  group: statefulrollout.io
  scope: Namespaced
  names:
    kind: StatefulRollout
    plural: statefulrollouts
    singular: statefulrollout
    shortNames:
    - sro
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Phase
      type: string
      jsonPath: .status.phase
      priority: 0
    - name: Pods
      type: integer
      jsonPath: .status.replicas
      priority: 0
    - name: Updated
      type: integer
      jsonPath: .status.updatedReplicas
      priority: 0
    - name: Available
      type: integer
      jsonPath: .status.availableReplicas
      priority: 0
    - name: Reason
      type: string
      jsonPath: .status.reason
      priority: 0
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
      priority: 0
    - name: Target
      type: string
      jsonPath: .status.targetNames
      priority: 1
    - name: Message
      type: string
      jsonPath: .status.message
      priority: 0
    schema:
      openAPIV3Schema:
        type: object
        description: Updates the pods of OnDelete StatefulSets in a safe order, within a budget.
        required:
        - spec
        properties:
          spec:
            description: What to update, and with what care.
            type: object
            required:
            - target
            properties:
              target:
                description: The StatefulSets to update.
                type: object
                properties:
                  name:
                    description: The name of one StatefulSet in this namespace.
                    type: string
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    maxLength: 253
                  selector:
                    description: The labels of a group of StatefulSets here. Without shards, they roll one at a time.
                    type: object
                    properties:
                      matchLabels:
                        description: Labels that must all have these values.
                        type: object
                        additionalProperties:
                          type: string
                      matchExpressions:
                        description: Requirements that must all hold.
                        type: array
                        items:
                          type: object
                          required:
                          - key
                          - operator
                          properties:
                            key:
                              description: The label's key.
                              type: string
                              minLength: 1
                              maxLength: 317
                            operator:
                              description: How the label is tested.
                              type: string
                              enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                            values:
                              description: The values, for In and NotIn only.
                              type: array
                              items:
                                type: string
                        maxItems: 32
                x-kubernetes-validations:
                - rule: '[has(self.name), has(self.selector)].exists_one(x, x)'
                  message: set exactly one of name, selector
              containers:
                description: The containers that vote or hold state, as against an exporter. Commands run in the first. By
                  default, all of the template's ordinary containers.
                type: array
                items:
                  type: string
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  maxLength: 63
                maxItems: 16
              adopt:
                description: Switch the sets to OnDelete, and back when this object is deleted or stops targeting them.
                type: boolean
                default: false
              paused:
                description: Remove no pod, not even a broken one.
                type: boolean
                default: false
              maxUnavailable:
                description: How many pods of a set may be unavailable. A percentage is rounded down, to at least 1.
                x-kubernetes-int-or-string: true
                pattern: ^(100|[1-9][0-9]?)%$
                minimum: 1
                maximum: 2147483647
                default: 1
              respectDisruptionBudgets:
                description: Evict the pods that a PodDisruptionBudget selects, instead of deleting them.
                type: boolean
                default: true
              soak:
                description: How long a pod must be ready without a break before it counts; at least minReadySeconds.
                type: string
                maxLength: 32
                x-kubernetes-validations:
                - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                  message: must be a duration such as 90s, 10m or 1h30m
                default: 0s
              progressDeadline:
                description: How long one pod may take from its removal until it is available, hooks ran and gates pass.
                type: string
                maxLength: 32
                x-kubernetes-validations:
                - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                  message: must be a duration such as 90s, 10m or 1h30m
                default: 10m
              onFailure:
                description: Past the deadline, Halt waits for recovery or a fix; Rollback restores the last template.
                type: string
                enum:
                - Halt
                - Rollback
                default: Halt
              order:
                description: Which pods go first and last.
                type: object
                properties:
                  sets:
                    description: A group's order. Sets that are not named follow.
                    type: array
                    items:
                      type: string
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      maxLength: 253
                    maxItems: 64
                  topologyKey:
                    description: A node label. Pods roll one value of it at a time, the leader's last.
                    type: string
                    maxLength: 317
                  last:
                    description: How to find the leader, which goes last and alone. A pod that passes the check leads.
                    type: object
                    properties:
                      selector:
                        description: Pods with these labels lead.
                        type: object
                        properties:
                          matchLabels:
                            description: Labels that must all have these values.
                            type: object
                            additionalProperties:
                              type: string
                          matchExpressions:
                            description: Requirements that must all hold.
                            type: array
                            items:
                              type: object
                              required:
                              - key
                              - operator
                              properties:
                                key:
                                  description: The label's key.
                                  type: string
                                  minLength: 1
                                  maxLength: 317
                                operator:
                                  description: How the label is tested.
                                  type: string
                                  enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                                values:
                                  description: The values, for In and NotIn only.
                                  type: array
                                  items:
                                    type: string
                            maxItems: 32
                      http:
                        description: A request to the pod, which must answer with 2xx.
                        type: object
                        required:
                        - port
                        properties:
                          port:
                            description: The pod's port, by number or by the name of a container port.
                            x-kubernetes-int-or-string: true
                            pattern: ^[a-z0-9-]*[a-z][a-z0-9-]*$
                            minimum: 1
                            maximum: 65535
                          path:
                            description: The path and query.
                            type: string
                            pattern: ^/
                            maxLength: 2048
                            default: /
                          scheme:
                            description: HTTP or HTTPS. The certificate is verified only if tls gives a CA.
                            type: string
                            enum:
                            - HTTP
                            - HTTPS
                            default: HTTP
                          method:
                            description: The request's method.
                            type: string
                            enum:
                            - GET
                            - HEAD
                            - POST
                            - PUT
                            - PATCH
                            - DELETE
                            default: GET
                          headers:
                            description: Request headers. Anyone who can read this object can read them.
                            type: object
                            additionalProperties:
                              type: string
                          headersFrom:
                            description: Request headers whose values are kept in Secrets.
                            type: object
                            additionalProperties:
                              type: object
                              required:
                              - name
                              - key
                              properties:
                                name:
                                  description: A Secret in this namespace.
                                  type: string
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  maxLength: 253
                                key:
                                  description: One of its keys.
                                  type: string
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  maxLength: 253
                            maxProperties: 16
                          basicAuth:
                            description: A user name, and a password from a Secret.
                            type: object
                            required:
                            - username
                            - password
                            properties:
                              username:
                                description: The user's name.
                                type: string
                                maxLength: 256
                              password:
                                description: Where the password is kept.
                                type: object
                                required:
                                - name
                                - key
                                properties:
                                  name:
                                    description: A Secret in this namespace.
                                    type: string
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    maxLength: 253
                                  key:
                                    description: One of its keys.
                                    type: string
                                    pattern: ^[-._a-zA-Z0-9]+$
                                    maxLength: 253
                          tls:
                            description: A CA and a client certificate from a Secret.
                            type: object
                            required:
                            - secretName
                            properties:
                              secretName:
                                description: A Secret with ca.crt to verify the pod, and tls.crt with tls.key to log in.
                                type: string
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                maxLength: 253
                              serverName:
                                description: The name that the pod's certificate must have, instead of its address.
                                type: string
                                maxLength: 253
                          body:
                            description: The request's body.
                            type: string
                            maxLength: 8192
                          bodyContains:
                            description: Text that the reply must contain, besides a 2xx status.
                            type: string
                            maxLength: 1024
                          expect:
                            description: A CEL expression that must be true.
                            type: string
                            maxLength: 2048
                          timeout:
                            description: 'How long it may take: 4s by default, and 60s in a hook.'
                            type: string
                            maxLength: 32
                            x-kubernetes-validations:
                            - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                              message: must be a duration such as 90s, 10m or 1h30m
                      exec:
                        description: A command in the pod, which must exit with 0.
                        type: object
                        required:
                        - command
                        properties:
                          command:
                            description: The program and its arguments. There is no shell.
                            type: array
                            items:
                              type: string
                              maxLength: 8192
                            maxItems: 64
                            minItems: 1
                          container:
                            description: Where it runs, if not in the pod's default container.
                            type: string
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            maxLength: 63
                          expect:
                            description: A CEL expression that must be true.
                            type: string
                            maxLength: 2048
                          timeout:
                            description: 'How long it may take: 4s by default, and 60s in a hook.'
                            type: string
                            maxLength: 32
                            x-kubernetes-validations:
                            - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                              message: must be a duration such as 90s, 10m or 1h30m
                          stdinFrom:
                            description: The value of a Secret's key, as a line on the command's standard input.
                            type: object
                            required:
                            - name
                            - key
                            properties:
                              name:
                                description: A Secret in this namespace.
                                type: string
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                maxLength: 253
                              key:
                                description: One of its keys.
                                type: string
                                pattern: ^[-._a-zA-Z0-9]+$
                                maxLength: 253
                      handover:
                        description: How to move leadership to another pod before the leader goes.
                        type: object
                        properties:
                          exec:
                            description: A command in the pod, which must exit with 0.
                            type: object
                            required:
                            - command
                            properties:
                              command:
                                description: The program and its arguments. There is no shell.
                                type: array
                                items:
                                  type: string
                                  maxLength: 8192
                                maxItems: 64
                                minItems: 1
                              container:
                                description: Where it runs, if not in the pod's default container.
                                type: string
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                maxLength: 63
                              expect:
                                description: A CEL expression that must be true.
                                type: string
                                maxLength: 2048
                              timeout:
                                description: 'How long it may take: 4s by default, and 60s in a hook.'
                                type: string
                                maxLength: 32
                                x-kubernetes-validations:
                                - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                                  message: must be a duration such as 90s, 10m or 1h30m
                              stdinFrom:
                                description: The value of a Secret's key, as a line on the command's standard input.
                                type: object
                                required:
                                - name
                                - key
                                properties:
                                  name:
                                    description: A Secret in this namespace.
                                    type: string
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    maxLength: 253
                                  key:
                                    description: One of its keys.
                                    type: string
                                    pattern: ^[-._a-zA-Z0-9]+$
                                    maxLength: 253
                          http:
                            description: A request to the pod, which must answer with 2xx.
                            type: object
                            required:
                            - port
                            properties:
                              port:
                                description: The pod's port, by number or by the name of a container port.
                                x-kubernetes-int-or-string: true
                                pattern: ^[a-z0-9-]*[a-z][a-z0-9-]*$
                                minimum: 1
                                maximum: 65535
                              path:
                                description: The path and query.
                                type: string
                                pattern: ^/
                                maxLength: 2048
                                default: /
                              scheme:
                                description: HTTP or HTTPS. The certificate is verified only if tls gives a CA.
                                type: string
                                enum:
                                - HTTP
                                - HTTPS
                                default: HTTP
                              method:
                                description: The request's method.
                                type: string
                                enum:
                                - GET
                                - HEAD
                                - POST
                                - PUT
                                - PATCH
                                - DELETE
                                default: GET
                              headers:
                                description: Request headers. Anyone who can read this object can read them.
                                type: object
                                additionalProperties:
                                  type: string
                              headersFrom:
                                description: Request headers whose values are kept in Secrets.
                                type: object
                                additionalProperties:
                                  type: object
                                  required:
                                  - name
                                  - key
                                  properties:
                                    name:
                                      description: A Secret in this namespace.
                                      type: string
                                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                      maxLength: 253
                                    key:
                                      description: One of its keys.
                                      type: string
                                      pattern: ^[-._a-zA-Z0-9]+$
                                      maxLength: 253
                                maxProperties: 16
                              basicAuth:
                                description: A user name, and a password from a Secret.
                                type: object
                                required:
                                - username
                                - password
                                properties:
                                  username:
                                    description: The user's name.
                                    type: string
                                    maxLength: 256
                                  password:
                                    description: Where the password is kept.
                                    type: object
                                    required:
                                    - name
                                    - key
                                    properties:
                                      name:
                                        description: A Secret in this namespace.
                                        type: string
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        maxLength: 253
                                      key:
                                        description: One of its keys.
                                        type: string
                                        pattern: ^[-._a-zA-Z0-9]+$
                                        maxLength: 253
                              tls:
                                description: A CA and a client certificate from a Secret.
                                type: object
                                required:
                                - secretName
                                properties:
                                  secretName:
                                    description: A Secret with ca.crt to verify the pod, and tls.crt with tls.key to log in.
                                    type: string
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    maxLength: 253
                                  serverName:
                                    description: The name that the pod's certificate must have, instead of its address.
                                    type: string
                                    maxLength: 253
                              body:
                                description: The request's body.
                                type: string
                                maxLength: 8192
                              bodyContains:
                                description: Text that the reply must contain, besides a 2xx status.
                                type: string
                                maxLength: 1024
                              expect:
                                description: A CEL expression that must be true.
                                type: string
                                maxLength: 2048
                              timeout:
                                description: 'How long it may take: 4s by default, and 60s in a hook.'
                                type: string
                                maxLength: 32
                                x-kubernetes-validations:
                                - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                                  message: must be a duration such as 90s, 10m or 1h30m
                          job:
                            description: A Job that is told about the pod in its environment.
                            type: object
                            required:
                            - fromCronJob
                            properties:
                              fromCronJob:
                                description: 'A CronJob in this namespace, labelled statefulrollout.io/hook: "true", whose
                                  job template is run.'
                                type: string
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                maxLength: 253
                          pod:
                            description: Where an exec or a request goes.
                            type: string
                            enum:
                            - Leader
                            - Candidate
                            default: Leader
                          timeout:
                            description: How long leadership may take to move, in one attempt.
                            type: string
                            maxLength: 32
                            x-kubernetes-validations:
                            - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                              message: must be a duration such as 90s, 10m or 1h30m
                            default: 30s
                        x-kubernetes-validations:
                        - rule: '[has(self.exec), has(self.http), has(self.job)].exists_one(x, x)'
                          message: set exactly one of exec, http, job
                    x-kubernetes-validations:
                    - rule: '[has(self.selector), has(self.http), has(self.exec)].exists_one(x, x)'
                      message: set exactly one of selector, http, exec
              shards:
                description: Pods with the same key hold the same data. Such shards roll side by side.
                type: object
                properties:
                  exec:
                    description: A command in the pod, which must exit with 0.
                    type: object
                    required:
                    - command
                    properties:
                      command:
                        description: The program and its arguments. There is no shell.
                        type: array
                        items:
                          type: string
                          maxLength: 8192
                        maxItems: 64
                        minItems: 1
                      container:
                        description: Where it runs, if not in the pod's default container.
                        type: string
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        maxLength: 63
                      expect:
                        description: A CEL expression that must be true.
                        type: string
                        maxLength: 2048
                      timeout:
                        description: 'How long it may take: 4s by default, and 60s in a hook.'
                        type: string
                        maxLength: 32
                        x-kubernetes-validations:
                        - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                          message: must be a duration such as 90s, 10m or 1h30m
                      stdinFrom:
                        description: The value of a Secret's key, as a line on the command's standard input.
                        type: object
                        required:
                        - name
                        - key
                        properties:
                          name:
                            description: A Secret in this namespace.
                            type: string
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            maxLength: 253
                          key:
                            description: One of its keys.
                            type: string
                            pattern: ^[-._a-zA-Z0-9]+$
                            maxLength: 253
                  http:
                    description: A request to the pod, which must answer with 2xx.
                    type: object
                    required:
                    - port
                    properties:
                      port:
                        description: The pod's port, by number or by the name of a container port.
                        x-kubernetes-int-or-string: true
                        pattern: ^[a-z0-9-]*[a-z][a-z0-9-]*$
                        minimum: 1
                        maximum: 65535
                      path:
                        description: The path and query.
                        type: string
                        pattern: ^/
                        maxLength: 2048
                        default: /
                      scheme:
                        description: HTTP or HTTPS. The certificate is verified only if tls gives a CA.
                        type: string
                        enum:
                        - HTTP
                        - HTTPS
                        default: HTTP
                      method:
                        description: The request's method.
                        type: string
                        enum:
                        - GET
                        - HEAD
                        - POST
                        - PUT
                        - PATCH
                        - DELETE
                        default: GET
                      headers:
                        description: Request headers. Anyone who can read this object can read them.
                        type: object
                        additionalProperties:
                          type: string
                      headersFrom:
                        description: Request headers whose values are kept in Secrets.
                        type: object
                        additionalProperties:
                          type: object
                          required:
                          - name
                          - key
                          properties:
                            name:
                              description: A Secret in this namespace.
                              type: string
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              maxLength: 253
                            key:
                              description: One of its keys.
                              type: string
                              pattern: ^[-._a-zA-Z0-9]+$
                              maxLength: 253
                        maxProperties: 16
                      basicAuth:
                        description: A user name, and a password from a Secret.
                        type: object
                        required:
                        - username
                        - password
                        properties:
                          username:
                            description: The user's name.
                            type: string
                            maxLength: 256
                          password:
                            description: Where the password is kept.
                            type: object
                            required:
                            - name
                            - key
                            properties:
                              name:
                                description: A Secret in this namespace.
                                type: string
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                maxLength: 253
                              key:
                                description: One of its keys.
                                type: string
                                pattern: ^[-._a-zA-Z0-9]+$
                                maxLength: 253
                      tls:
                        description: A CA and a client certificate from a Secret.
                        type: object
                        required:
                        - secretName
                        properties:
                          secretName:
                            description: A Secret with ca.crt to verify the pod, and tls.crt with tls.key to log in.
                            type: string
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            maxLength: 253
                          serverName:
                            description: The name that the pod's certificate must have, instead of its address.
                            type: string
                            maxLength: 253
                      body:
                        description: The request's body.
                        type: string
                        maxLength: 8192
                      bodyContains:
                        description: Text that the reply must contain, besides a 2xx status.
                        type: string
                        maxLength: 1024
                      expect:
                        description: A CEL expression that must be true.
                        type: string
                        maxLength: 2048
                      timeout:
                        description: 'How long it may take: 4s by default, and 60s in a hook.'
                        type: string
                        maxLength: 32
                        x-kubernetes-validations:
                        - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                          message: must be a duration such as 90s, 10m or 1h30m
                  key:
                    description: A CEL expression for a string or number, which must not change when leadership moves.
                    type: string
                    minLength: 1
                    maxLength: 2048
                    default: text.trim()
                  maxUnavailable:
                    description: How many pods of a shard may be unavailable. A percentage is rounded down, to at least 1.
                    x-kubernetes-int-or-string: true
                    pattern: ^(100|[1-9][0-9]?)%$
                    minimum: 1
                    maximum: 2147483647
                    default: 1
                x-kubernetes-validations:
                - rule: '!(has(self.exec) && has(self.http))'
                  message: set at most one of exec, http
              standby:
                description: A running pod that is not Ready counts as Ready while it passes this check.
                type: object
                properties:
                  exec:
                    description: A command in the pod, which must exit with 0.
                    type: object
                    required:
                    - command
                    properties:
                      command:
                        description: The program and its arguments. There is no shell.
                        type: array
                        items:
                          type: string
                          maxLength: 8192
                        maxItems: 64
                        minItems: 1
                      container:
                        description: Where it runs, if not in the pod's default container.
                        type: string
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        maxLength: 63
                      expect:
                        description: A CEL expression that must be true.
                        type: string
                        maxLength: 2048
                      timeout:
                        description: 'How long it may take: 4s by default, and 60s in a hook.'
                        type: string
                        maxLength: 32
                        x-kubernetes-validations:
                        - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                          message: must be a duration such as 90s, 10m or 1h30m
                      stdinFrom:
                        description: The value of a Secret's key, as a line on the command's standard input.
                        type: object
                        required:
                        - name
                        - key
                        properties:
                          name:
                            description: A Secret in this namespace.
                            type: string
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            maxLength: 253
                          key:
                            description: One of its keys.
                            type: string
                            pattern: ^[-._a-zA-Z0-9]+$
                            maxLength: 253
                  http:
                    description: A request to the pod, which must answer with 2xx.
                    type: object
                    required:
                    - port
                    properties:
                      port:
                        description: The pod's port, by number or by the name of a container port.
                        x-kubernetes-int-or-string: true
                        pattern: ^[a-z0-9-]*[a-z][a-z0-9-]*$
                        minimum: 1
                        maximum: 65535
                      path:
                        description: The path and query.
                        type: string
                        pattern: ^/
                        maxLength: 2048
                        default: /
                      scheme:
                        description: HTTP or HTTPS. The certificate is verified only if tls gives a CA.
                        type: string
                        enum:
                        - HTTP
                        - HTTPS
                        default: HTTP
                      method:
                        description: The request's method.
                        type: string
                        enum:
                        - GET
                        - HEAD
                        - POST
                        - PUT
                        - PATCH
                        - DELETE
                        default: GET
                      headers:
                        description: Request headers. Anyone who can read this object can read them.
                        type: object
                        additionalProperties:
                          type: string
                      headersFrom:
                        description: Request headers whose values are kept in Secrets.
                        type: object
                        additionalProperties:
                          type: object
                          required:
                          - name
                          - key
                          properties:
                            name:
                              description: A Secret in this namespace.
                              type: string
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              maxLength: 253
                            key:
                              description: One of its keys.
                              type: string
                              pattern: ^[-._a-zA-Z0-9]+$
                              maxLength: 253
                        maxProperties: 16
                      basicAuth:
                        description: A user name, and a password from a Secret.
                        type: object
                        required:
                        - username
                        - password
                        properties:
                          username:
                            description: The user's name.
                            type: string
                            maxLength: 256
                          password:
                            description: Where the password is kept.
                            type: object
                            required:
                            - name
                            - key
                            properties:
                              name:
                                description: A Secret in this namespace.
                                type: string
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                maxLength: 253
                              key:
                                description: One of its keys.
                                type: string
                                pattern: ^[-._a-zA-Z0-9]+$
                                maxLength: 253
                      tls:
                        description: A CA and a client certificate from a Secret.
                        type: object
                        required:
                        - secretName
                        properties:
                          secretName:
                            description: A Secret with ca.crt to verify the pod, and tls.crt with tls.key to log in.
                            type: string
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            maxLength: 253
                          serverName:
                            description: The name that the pod's certificate must have, instead of its address.
                            type: string
                            maxLength: 253
                      body:
                        description: The request's body.
                        type: string
                        maxLength: 8192
                      bodyContains:
                        description: Text that the reply must contain, besides a 2xx status.
                        type: string
                        maxLength: 1024
                      expect:
                        description: A CEL expression that must be true.
                        type: string
                        maxLength: 2048
                      timeout:
                        description: 'How long it may take: 4s by default, and 60s in a hook.'
                        type: string
                        maxLength: 32
                        x-kubernetes-validations:
                        - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                          message: must be a duration such as 90s, 10m or 1h30m
                x-kubernetes-validations:
                - rule: '[has(self.exec), has(self.http)].exists_one(x, x)'
                  message: set exactly one of exec, http
              gates:
                description: Checks that must all pass before each removal, and before Complete.
                type: array
                items:
                  type: object
                  required:
                  - name
                  properties:
                    name:
                      description: Names the gate in status and events.
                      type: string
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      maxLength: 63
                    scope:
                      description: Whether it asks every shard, or that of the pod that is to go.
                      type: string
                      enum:
                      - All
                      - Shard
                      default: All
                    pods:
                      description: Which of the available pods must pass an exec or a request.
                      type: string
                      enum:
                      - All
                      - Leader
                      - Followers
                      - Any
                      default: All
                    exec:
                      description: A command in the pod, which must exit with 0.
                      type: object
                      required:
                      - command
                      properties:
                        command:
                          description: The program and its arguments. There is no shell.
                          type: array
                          items:
                            type: string
                            maxLength: 8192
                          maxItems: 64
                          minItems: 1
                        container:
                          description: Where it runs, if not in the pod's default container.
                          type: string
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          maxLength: 63
                        expect:
                          description: A CEL expression that must be true.
                          type: string
                          maxLength: 2048
                        timeout:
                          description: 'How long it may take: 4s by default, and 60s in a hook.'
                          type: string
                          maxLength: 32
                          x-kubernetes-validations:
                          - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                            message: must be a duration such as 90s, 10m or 1h30m
                        stdinFrom:
                          description: The value of a Secret's key, as a line on the command's standard input.
                          type: object
                          required:
                          - name
                          - key
                          properties:
                            name:
                              description: A Secret in this namespace.
                              type: string
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              maxLength: 253
                            key:
                              description: One of its keys.
                              type: string
                              pattern: ^[-._a-zA-Z0-9]+$
                              maxLength: 253
                    http:
                      description: A request to the pod, which must answer with 2xx.
                      type: object
                      required:
                      - port
                      properties:
                        port:
                          description: The pod's port, by number or by the name of a container port.
                          x-kubernetes-int-or-string: true
                          pattern: ^[a-z0-9-]*[a-z][a-z0-9-]*$
                          minimum: 1
                          maximum: 65535
                        path:
                          description: The path and query.
                          type: string
                          pattern: ^/
                          maxLength: 2048
                          default: /
                        scheme:
                          description: HTTP or HTTPS. The certificate is verified only if tls gives a CA.
                          type: string
                          enum:
                          - HTTP
                          - HTTPS
                          default: HTTP
                        method:
                          description: The request's method.
                          type: string
                          enum:
                          - GET
                          - HEAD
                          - POST
                          - PUT
                          - PATCH
                          - DELETE
                          default: GET
                        headers:
                          description: Request headers. Anyone who can read this object can read them.
                          type: object
                          additionalProperties:
                            type: string
                        headersFrom:
                          description: Request headers whose values are kept in Secrets.
                          type: object
                          additionalProperties:
                            type: object
                            required:
                            - name
                            - key
                            properties:
                              name:
                                description: A Secret in this namespace.
                                type: string
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                maxLength: 253
                              key:
                                description: One of its keys.
                                type: string
                                pattern: ^[-._a-zA-Z0-9]+$
                                maxLength: 253
                          maxProperties: 16
                        basicAuth:
                          description: A user name, and a password from a Secret.
                          type: object
                          required:
                          - username
                          - password
                          properties:
                            username:
                              description: The user's name.
                              type: string
                              maxLength: 256
                            password:
                              description: Where the password is kept.
                              type: object
                              required:
                              - name
                              - key
                              properties:
                                name:
                                  description: A Secret in this namespace.
                                  type: string
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  maxLength: 253
                                key:
                                  description: One of its keys.
                                  type: string
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  maxLength: 253
                        tls:
                          description: A CA and a client certificate from a Secret.
                          type: object
                          required:
                          - secretName
                          properties:
                            secretName:
                              description: A Secret with ca.crt to verify the pod, and tls.crt with tls.key to log in.
                              type: string
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              maxLength: 253
                            serverName:
                              description: The name that the pod's certificate must have, instead of its address.
                              type: string
                              maxLength: 253
                        body:
                          description: The request's body.
                          type: string
                          maxLength: 8192
                        bodyContains:
                          description: Text that the reply must contain, besides a 2xx status.
                          type: string
                          maxLength: 1024
                        expect:
                          description: A CEL expression that must be true.
                          type: string
                          maxLength: 2048
                        timeout:
                          description: 'How long it may take: 4s by default, and 60s in a hook.'
                          type: string
                          maxLength: 32
                          x-kubernetes-validations:
                          - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                            message: must be a duration such as 90s, 10m or 1h30m
                    prometheus:
                      description: A query that must return samples, all within bounds.
                      type: object
                      required:
                      - query
                      properties:
                        query:
                          description: An instant PromQL query.
                          type: string
                          minLength: 1
                          maxLength: 4096
                        min:
                          description: Every sample must be at least this.
                          type: number
                        max:
                          description: Every sample must be at most this.
                          type: number
                        expect:
                          description: A CEL expression that must be true.
                          type: string
                          maxLength: 2048
                        timeout:
                          description: 'How long it may take: 4s by default, and 60s in a hook.'
                          type: string
                          maxLength: 32
                          x-kubernetes-validations:
                          - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                            message: must be a duration such as 90s, 10m or 1h30m
                      x-kubernetes-validations:
                      - rule: has(self.min) || has(self.max) || has(self.expect)
                        message: set min, max or both, or expect
                      - rule: '!has(self.min) || !has(self.max) || self.min <= self.max'
                        message: min must not be above max
                    resource:
                      description: An object in this namespace whose status must be Current, or that must meet expect.
                      type: object
                      required:
                      - apiVersion
                      - kind
                      - name
                      properties:
                        apiVersion:
                          description: The object's group and version.
                          type: string
                          pattern: ^([a-z0-9][-a-z0-9.]*/)?[a-z0-9][-a-z0-9]*$
                          maxLength: 317
                        kind:
                          description: The object's kind.
                          type: string
                          pattern: ^[A-Za-z][-A-Za-z0-9]*$
                          maxLength: 63
                        name:
                          description: The object's name, in this namespace.
                          type: string
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          maxLength: 253
                        expect:
                          description: A CEL expression that must be true.
                          type: string
                          maxLength: 2048
                        timeout:
                          description: 'How long it may take: 4s by default, and 60s in a hook.'
                          type: string
                          maxLength: 32
                          x-kubernetes-validations:
                          - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                            message: must be a duration such as 90s, 10m or 1h30m
                      x-kubernetes-validations:
                      - rule: self.apiVersion != 'v1' || self.kind != 'Secret'
                        message: a gate cannot read a Secret
                  x-kubernetes-validations:
                  - rule: '[has(self.exec), has(self.http), has(self.prometheus), has(self.resource)].exists_one(x, x)'
                    message: set exactly one of exec, http, prometheus, resource
                maxItems: 16
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - name
              hooks:
                description: Actions around each removal.
                type: object
                properties:
                  beforePod:
                    description: Run in order before a pod is removed, at least once.
                    type: array
                    items:
                      type: object
                      required:
                      - name
                      properties:
                        name:
                          description: Names the hook in status and events.
                          type: string
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          maxLength: 63
                        exec:
                          description: A command in the pod, which must exit with 0.
                          type: object
                          required:
                          - command
                          properties:
                            command:
                              description: The program and its arguments. There is no shell.
                              type: array
                              items:
                                type: string
                                maxLength: 8192
                              maxItems: 64
                              minItems: 1
                            container:
                              description: Where it runs, if not in the pod's default container.
                              type: string
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              maxLength: 63
                            expect:
                              description: A CEL expression that must be true.
                              type: string
                              maxLength: 2048
                            timeout:
                              description: 'How long it may take: 4s by default, and 60s in a hook.'
                              type: string
                              maxLength: 32
                              x-kubernetes-validations:
                              - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                                message: must be a duration such as 90s, 10m or 1h30m
                            stdinFrom:
                              description: The value of a Secret's key, as a line on the command's standard input.
                              type: object
                              required:
                              - name
                              - key
                              properties:
                                name:
                                  description: A Secret in this namespace.
                                  type: string
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  maxLength: 253
                                key:
                                  description: One of its keys.
                                  type: string
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  maxLength: 253
                        http:
                          description: A request to the pod, which must answer with 2xx.
                          type: object
                          required:
                          - port
                          properties:
                            port:
                              description: The pod's port, by number or by the name of a container port.
                              x-kubernetes-int-or-string: true
                              pattern: ^[a-z0-9-]*[a-z][a-z0-9-]*$
                              minimum: 1
                              maximum: 65535
                            path:
                              description: The path and query.
                              type: string
                              pattern: ^/
                              maxLength: 2048
                              default: /
                            scheme:
                              description: HTTP or HTTPS. The certificate is verified only if tls gives a CA.
                              type: string
                              enum:
                              - HTTP
                              - HTTPS
                              default: HTTP
                            method:
                              description: The request's method.
                              type: string
                              enum:
                              - GET
                              - HEAD
                              - POST
                              - PUT
                              - PATCH
                              - DELETE
                              default: GET
                            headers:
                              description: Request headers. Anyone who can read this object can read them.
                              type: object
                              additionalProperties:
                                type: string
                            headersFrom:
                              description: Request headers whose values are kept in Secrets.
                              type: object
                              additionalProperties:
                                type: object
                                required:
                                - name
                                - key
                                properties:
                                  name:
                                    description: A Secret in this namespace.
                                    type: string
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    maxLength: 253
                                  key:
                                    description: One of its keys.
                                    type: string
                                    pattern: ^[-._a-zA-Z0-9]+$
                                    maxLength: 253
                              maxProperties: 16
                            basicAuth:
                              description: A user name, and a password from a Secret.
                              type: object
                              required:
                              - username
                              - password
                              properties:
                                username:
                                  description: The user's name.
                                  type: string
                                  maxLength: 256
                                password:
                                  description: Where the password is kept.
                                  type: object
                                  required:
                                  - name
                                  - key
                                  properties:
                                    name:
                                      description: A Secret in this namespace.
                                      type: string
                                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                      maxLength: 253
                                    key:
                                      description: One of its keys.
                                      type: string
                                      pattern: ^[-._a-zA-Z0-9]+$
                                      maxLength: 253
                            tls:
                              description: A CA and a client certificate from a Secret.
                              type: object
                              required:
                              - secretName
                              properties:
                                secretName:
                                  description: A Secret with ca.crt to verify the pod, and tls.crt with tls.key to log in.
                                  type: string
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  maxLength: 253
                                serverName:
                                  description: The name that the pod's certificate must have, instead of its address.
                                  type: string
                                  maxLength: 253
                            body:
                              description: The request's body.
                              type: string
                              maxLength: 8192
                            bodyContains:
                              description: Text that the reply must contain, besides a 2xx status.
                              type: string
                              maxLength: 1024
                            expect:
                              description: A CEL expression that must be true.
                              type: string
                              maxLength: 2048
                            timeout:
                              description: 'How long it may take: 4s by default, and 60s in a hook.'
                              type: string
                              maxLength: 32
                              x-kubernetes-validations:
                              - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                                message: must be a duration such as 90s, 10m or 1h30m
                        prometheus:
                          description: A query that must return samples, all within bounds.
                          type: object
                          required:
                          - query
                          properties:
                            query:
                              description: An instant PromQL query.
                              type: string
                              minLength: 1
                              maxLength: 4096
                            min:
                              description: Every sample must be at least this.
                              type: number
                            max:
                              description: Every sample must be at most this.
                              type: number
                            expect:
                              description: A CEL expression that must be true.
                              type: string
                              maxLength: 2048
                            timeout:
                              description: 'How long it may take: 4s by default, and 60s in a hook.'
                              type: string
                              maxLength: 32
                              x-kubernetes-validations:
                              - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                                message: must be a duration such as 90s, 10m or 1h30m
                          x-kubernetes-validations:
                          - rule: has(self.min) || has(self.max) || has(self.expect)
                            message: set min, max or both, or expect
                          - rule: '!has(self.min) || !has(self.max) || self.min <= self.max'
                            message: min must not be above max
                        resource:
                          description: An object in this namespace whose status must be Current, or that must meet expect.
                          type: object
                          required:
                          - apiVersion
                          - kind
                          - name
                          properties:
                            apiVersion:
                              description: The object's group and version.
                              type: string
                              pattern: ^([a-z0-9][-a-z0-9.]*/)?[a-z0-9][-a-z0-9]*$
                              maxLength: 317
                            kind:
                              description: The object's kind.
                              type: string
                              pattern: ^[A-Za-z][-A-Za-z0-9]*$
                              maxLength: 63
                            name:
                              description: The object's name, in this namespace.
                              type: string
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              maxLength: 253
                            expect:
                              description: A CEL expression that must be true.
                              type: string
                              maxLength: 2048
                            timeout:
                              description: 'How long it may take: 4s by default, and 60s in a hook.'
                              type: string
                              maxLength: 32
                              x-kubernetes-validations:
                              - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                                message: must be a duration such as 90s, 10m or 1h30m
                          x-kubernetes-validations:
                          - rule: self.apiVersion != 'v1' || self.kind != 'Secret'
                            message: a gate cannot read a Secret
                        job:
                          description: A Job that is told about the pod in its environment.
                          type: object
                          required:
                          - fromCronJob
                          properties:
                            fromCronJob:
                              description: 'A CronJob in this namespace, labelled statefulrollout.io/hook: "true", whose job
                                template is run.'
                              type: string
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              maxLength: 253
                      x-kubernetes-validations:
                      - rule: '[has(self.exec), has(self.http), has(self.prometheus), has(self.resource), has(self.job)].exists_one(x,
                          x)'
                        message: set exactly one of exec, http, prometheus, resource, job
                    maxItems: 16
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys:
                    - name
                  afterPod:
                    description: Run in order once the replacement is available, or when a removal is called off.
                    type: array
                    items:
                      type: object
                      required:
                      - name
                      properties:
                        name:
                          description: Names the hook in status and events.
                          type: string
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          maxLength: 63
                        exec:
                          description: A command in the pod, which must exit with 0.
                          type: object
                          required:
                          - command
                          properties:
                            command:
                              description: The program and its arguments. There is no shell.
                              type: array
                              items:
                                type: string
                                maxLength: 8192
                              maxItems: 64
                              minItems: 1
                            container:
                              description: Where it runs, if not in the pod's default container.
                              type: string
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              maxLength: 63
                            expect:
                              description: A CEL expression that must be true.
                              type: string
                              maxLength: 2048
                            timeout:
                              description: 'How long it may take: 4s by default, and 60s in a hook.'
                              type: string
                              maxLength: 32
                              x-kubernetes-validations:
                              - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                                message: must be a duration such as 90s, 10m or 1h30m
                            stdinFrom:
                              description: The value of a Secret's key, as a line on the command's standard input.
                              type: object
                              required:
                              - name
                              - key
                              properties:
                                name:
                                  description: A Secret in this namespace.
                                  type: string
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  maxLength: 253
                                key:
                                  description: One of its keys.
                                  type: string
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  maxLength: 253
                        http:
                          description: A request to the pod, which must answer with 2xx.
                          type: object
                          required:
                          - port
                          properties:
                            port:
                              description: The pod's port, by number or by the name of a container port.
                              x-kubernetes-int-or-string: true
                              pattern: ^[a-z0-9-]*[a-z][a-z0-9-]*$
                              minimum: 1
                              maximum: 65535
                            path:
                              description: The path and query.
                              type: string
                              pattern: ^/
                              maxLength: 2048
                              default: /
                            scheme:
                              description: HTTP or HTTPS. The certificate is verified only if tls gives a CA.
                              type: string
                              enum:
                              - HTTP
                              - HTTPS
                              default: HTTP
                            method:
                              description: The request's method.
                              type: string
                              enum:
                              - GET
                              - HEAD
                              - POST
                              - PUT
                              - PATCH
                              - DELETE
                              default: GET
                            headers:
                              description: Request headers. Anyone who can read this object can read them.
                              type: object
                              additionalProperties:
                                type: string
                            headersFrom:
                              description: Request headers whose values are kept in Secrets.
                              type: object
                              additionalProperties:
                                type: object
                                required:
                                - name
                                - key
                                properties:
                                  name:
                                    description: A Secret in this namespace.
                                    type: string
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    maxLength: 253
                                  key:
                                    description: One of its keys.
                                    type: string
                                    pattern: ^[-._a-zA-Z0-9]+$
                                    maxLength: 253
                              maxProperties: 16
                            basicAuth:
                              description: A user name, and a password from a Secret.
                              type: object
                              required:
                              - username
                              - password
                              properties:
                                username:
                                  description: The user's name.
                                  type: string
                                  maxLength: 256
                                password:
                                  description: Where the password is kept.
                                  type: object
                                  required:
                                  - name
                                  - key
                                  properties:
                                    name:
                                      description: A Secret in this namespace.
                                      type: string
                                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                      maxLength: 253
                                    key:
                                      description: One of its keys.
                                      type: string
                                      pattern: ^[-._a-zA-Z0-9]+$
                                      maxLength: 253
                            tls:
                              description: A CA and a client certificate from a Secret.
                              type: object
                              required:
                              - secretName
                              properties:
                                secretName:
                                  description: A Secret with ca.crt to verify the pod, and tls.crt with tls.key to log in.
                                  type: string
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  maxLength: 253
                                serverName:
                                  description: The name that the pod's certificate must have, instead of its address.
                                  type: string
                                  maxLength: 253
                            body:
                              description: The request's body.
                              type: string
                              maxLength: 8192
                            bodyContains:
                              description: Text that the reply must contain, besides a 2xx status.
                              type: string
                              maxLength: 1024
                            expect:
                              description: A CEL expression that must be true.
                              type: string
                              maxLength: 2048
                            timeout:
                              description: 'How long it may take: 4s by default, and 60s in a hook.'
                              type: string
                              maxLength: 32
                              x-kubernetes-validations:
                              - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                                message: must be a duration such as 90s, 10m or 1h30m
                        prometheus:
                          description: A query that must return samples, all within bounds.
                          type: object
                          required:
                          - query
                          properties:
                            query:
                              description: An instant PromQL query.
                              type: string
                              minLength: 1
                              maxLength: 4096
                            min:
                              description: Every sample must be at least this.
                              type: number
                            max:
                              description: Every sample must be at most this.
                              type: number
                            expect:
                              description: A CEL expression that must be true.
                              type: string
                              maxLength: 2048
                            timeout:
                              description: 'How long it may take: 4s by default, and 60s in a hook.'
                              type: string
                              maxLength: 32
                              x-kubernetes-validations:
                              - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                                message: must be a duration such as 90s, 10m or 1h30m
                          x-kubernetes-validations:
                          - rule: has(self.min) || has(self.max) || has(self.expect)
                            message: set min, max or both, or expect
                          - rule: '!has(self.min) || !has(self.max) || self.min <= self.max'
                            message: min must not be above max
                        resource:
                          description: An object in this namespace whose status must be Current, or that must meet expect.
                          type: object
                          required:
                          - apiVersion
                          - kind
                          - name
                          properties:
                            apiVersion:
                              description: The object's group and version.
                              type: string
                              pattern: ^([a-z0-9][-a-z0-9.]*/)?[a-z0-9][-a-z0-9]*$
                              maxLength: 317
                            kind:
                              description: The object's kind.
                              type: string
                              pattern: ^[A-Za-z][-A-Za-z0-9]*$
                              maxLength: 63
                            name:
                              description: The object's name, in this namespace.
                              type: string
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              maxLength: 253
                            expect:
                              description: A CEL expression that must be true.
                              type: string
                              maxLength: 2048
                            timeout:
                              description: 'How long it may take: 4s by default, and 60s in a hook.'
                              type: string
                              maxLength: 32
                              x-kubernetes-validations:
                              - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                                message: must be a duration such as 90s, 10m or 1h30m
                          x-kubernetes-validations:
                          - rule: self.apiVersion != 'v1' || self.kind != 'Secret'
                            message: a gate cannot read a Secret
                        job:
                          description: A Job that is told about the pod in its environment.
                          type: object
                          required:
                          - fromCronJob
                          properties:
                            fromCronJob:
                              description: 'A CronJob in this namespace, labelled statefulrollout.io/hook: "true", whose job
                                template is run.'
                              type: string
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              maxLength: 253
                      x-kubernetes-validations:
                      - rule: '[has(self.exec), has(self.http), has(self.prometheus), has(self.resource), has(self.job)].exists_one(x,
                          x)'
                        message: set exactly one of exec, http, prometheus, resource, job
                    maxItems: 16
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys:
                    - name
                  beforeRelease:
                    description: Run in order before a release's first pod goes.
                    type: array
                    items:
                      type: object
                      required:
                      - name
                      properties:
                        name:
                          description: Names the hook in status and events.
                          type: string
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          maxLength: 63
                        exec:
                          description: A command in the pod, which must exit with 0.
                          type: object
                          required:
                          - command
                          properties:
                            command:
                              description: The program and its arguments. There is no shell.
                              type: array
                              items:
                                type: string
                                maxLength: 8192
                              maxItems: 64
                              minItems: 1
                            container:
                              description: Where it runs, if not in the pod's default container.
                              type: string
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              maxLength: 63
                            expect:
                              description: A CEL expression that must be true.
                              type: string
                              maxLength: 2048
                            timeout:
                              description: 'How long it may take: 4s by default, and 60s in a hook.'
                              type: string
                              maxLength: 32
                              x-kubernetes-validations:
                              - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                                message: must be a duration such as 90s, 10m or 1h30m
                            stdinFrom:
                              description: The value of a Secret's key, as a line on the command's standard input.
                              type: object
                              required:
                              - name
                              - key
                              properties:
                                name:
                                  description: A Secret in this namespace.
                                  type: string
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  maxLength: 253
                                key:
                                  description: One of its keys.
                                  type: string
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  maxLength: 253
                        http:
                          description: A request to the pod, which must answer with 2xx.
                          type: object
                          required:
                          - port
                          properties:
                            port:
                              description: The pod's port, by number or by the name of a container port.
                              x-kubernetes-int-or-string: true
                              pattern: ^[a-z0-9-]*[a-z][a-z0-9-]*$
                              minimum: 1
                              maximum: 65535
                            path:
                              description: The path and query.
                              type: string
                              pattern: ^/
                              maxLength: 2048
                              default: /
                            scheme:
                              description: HTTP or HTTPS. The certificate is verified only if tls gives a CA.
                              type: string
                              enum:
                              - HTTP
                              - HTTPS
                              default: HTTP
                            method:
                              description: The request's method.
                              type: string
                              enum:
                              - GET
                              - HEAD
                              - POST
                              - PUT
                              - PATCH
                              - DELETE
                              default: GET
                            headers:
                              description: Request headers. Anyone who can read this object can read them.
                              type: object
                              additionalProperties:
                                type: string
                            headersFrom:
                              description: Request headers whose values are kept in Secrets.
                              type: object
                              additionalProperties:
                                type: object
                                required:
                                - name
                                - key
                                properties:
                                  name:
                                    description: A Secret in this namespace.
                                    type: string
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    maxLength: 253
                                  key:
                                    description: One of its keys.
                                    type: string
                                    pattern: ^[-._a-zA-Z0-9]+$
                                    maxLength: 253
                              maxProperties: 16
                            basicAuth:
                              description: A user name, and a password from a Secret.
                              type: object
                              required:
                              - username
                              - password
                              properties:
                                username:
                                  description: The user's name.
                                  type: string
                                  maxLength: 256
                                password:
                                  description: Where the password is kept.
                                  type: object
                                  required:
                                  - name
                                  - key
                                  properties:
                                    name:
                                      description: A Secret in this namespace.
                                      type: string
                                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                      maxLength: 253
                                    key:
                                      description: One of its keys.
                                      type: string
                                      pattern: ^[-._a-zA-Z0-9]+$
                                      maxLength: 253
                            tls:
                              description: A CA and a client certificate from a Secret.
                              type: object
                              required:
                              - secretName
                              properties:
                                secretName:
                                  description: A Secret with ca.crt to verify the pod, and tls.crt with tls.key to log in.
                                  type: string
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  maxLength: 253
                                serverName:
                                  description: The name that the pod's certificate must have, instead of its address.
                                  type: string
                                  maxLength: 253
                            body:
                              description: The request's body.
                              type: string
                              maxLength: 8192
                            bodyContains:
                              description: Text that the reply must contain, besides a 2xx status.
                              type: string
                              maxLength: 1024
                            expect:
                              description: A CEL expression that must be true.
                              type: string
                              maxLength: 2048
                            timeout:
                              description: 'How long it may take: 4s by default, and 60s in a hook.'
                              type: string
                              maxLength: 32
                              x-kubernetes-validations:
                              - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                                message: must be a duration such as 90s, 10m or 1h30m
                        prometheus:
                          description: A query that must return samples, all within bounds.
                          type: object
                          required:
                          - query
                          properties:
                            query:
                              description: An instant PromQL query.
                              type: string
                              minLength: 1
                              maxLength: 4096
                            min:
                              description: Every sample must be at least this.
                              type: number
                            max:
                              description: Every sample must be at most this.
                              type: number
                            expect:
                              description: A CEL expression that must be true.
                              type: string
                              maxLength: 2048
                            timeout:
                              description: 'How long it may take: 4s by default, and 60s in a hook.'
                              type: string
                              maxLength: 32
                              x-kubernetes-validations:
                              - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                                message: must be a duration such as 90s, 10m or 1h30m
                          x-kubernetes-validations:
                          - rule: has(self.min) || has(self.max) || has(self.expect)
                            message: set min, max or both, or expect
                          - rule: '!has(self.min) || !has(self.max) || self.min <= self.max'
                            message: min must not be above max
                        resource:
                          description: An object in this namespace whose status must be Current, or that must meet expect.
                          type: object
                          required:
                          - apiVersion
                          - kind
                          - name
                          properties:
                            apiVersion:
                              description: The object's group and version.
                              type: string
                              pattern: ^([a-z0-9][-a-z0-9.]*/)?[a-z0-9][-a-z0-9]*$
                              maxLength: 317
                            kind:
                              description: The object's kind.
                              type: string
                              pattern: ^[A-Za-z][-A-Za-z0-9]*$
                              maxLength: 63
                            name:
                              description: The object's name, in this namespace.
                              type: string
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              maxLength: 253
                            expect:
                              description: A CEL expression that must be true.
                              type: string
                              maxLength: 2048
                            timeout:
                              description: 'How long it may take: 4s by default, and 60s in a hook.'
                              type: string
                              maxLength: 32
                              x-kubernetes-validations:
                              - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                                message: must be a duration such as 90s, 10m or 1h30m
                          x-kubernetes-validations:
                          - rule: self.apiVersion != 'v1' || self.kind != 'Secret'
                            message: a gate cannot read a Secret
                        job:
                          description: A Job that is told about the pod in its environment.
                          type: object
                          required:
                          - fromCronJob
                          properties:
                            fromCronJob:
                              description: 'A CronJob in this namespace, labelled statefulrollout.io/hook: "true", whose job
                                template is run.'
                              type: string
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              maxLength: 253
                      x-kubernetes-validations:
                      - rule: '[has(self.exec), has(self.http), has(self.prometheus), has(self.resource), has(self.job)].exists_one(x,
                          x)'
                        message: set exactly one of exec, http, prometheus, resource, job
                    maxItems: 16
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys:
                    - name
                  afterRelease:
                    description: Run in order when a release ends, also by a rollback or this object's deletion.
                    type: array
                    items:
                      type: object
                      required:
                      - name
                      properties:
                        name:
                          description: Names the hook in status and events.
                          type: string
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          maxLength: 63
                        exec:
                          description: A command in the pod, which must exit with 0.
                          type: object
                          required:
                          - command
                          properties:
                            command:
                              description: The program and its arguments. There is no shell.
                              type: array
                              items:
                                type: string
                                maxLength: 8192
                              maxItems: 64
                              minItems: 1
                            container:
                              description: Where it runs, if not in the pod's default container.
                              type: string
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              maxLength: 63
                            expect:
                              description: A CEL expression that must be true.
                              type: string
                              maxLength: 2048
                            timeout:
                              description: 'How long it may take: 4s by default, and 60s in a hook.'
                              type: string
                              maxLength: 32
                              x-kubernetes-validations:
                              - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                                message: must be a duration such as 90s, 10m or 1h30m
                            stdinFrom:
                              description: The value of a Secret's key, as a line on the command's standard input.
                              type: object
                              required:
                              - name
                              - key
                              properties:
                                name:
                                  description: A Secret in this namespace.
                                  type: string
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  maxLength: 253
                                key:
                                  description: One of its keys.
                                  type: string
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  maxLength: 253
                        http:
                          description: A request to the pod, which must answer with 2xx.
                          type: object
                          required:
                          - port
                          properties:
                            port:
                              description: The pod's port, by number or by the name of a container port.
                              x-kubernetes-int-or-string: true
                              pattern: ^[a-z0-9-]*[a-z][a-z0-9-]*$
                              minimum: 1
                              maximum: 65535
                            path:
                              description: The path and query.
                              type: string
                              pattern: ^/
                              maxLength: 2048
                              default: /
                            scheme:
                              description: HTTP or HTTPS. The certificate is verified only if tls gives a CA.
                              type: string
                              enum:
                              - HTTP
                              - HTTPS
                              default: HTTP
                            method:
                              description: The request's method.
                              type: string
                              enum:
                              - GET
                              - HEAD
                              - POST
                              - PUT
                              - PATCH
                              - DELETE
                              default: GET
                            headers:
                              description: Request headers. Anyone who can read this object can read them.
                              type: object
                              additionalProperties:
                                type: string
                            headersFrom:
                              description: Request headers whose values are kept in Secrets.
                              type: object
                              additionalProperties:
                                type: object
                                required:
                                - name
                                - key
                                properties:
                                  name:
                                    description: A Secret in this namespace.
                                    type: string
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    maxLength: 253
                                  key:
                                    description: One of its keys.
                                    type: string
                                    pattern: ^[-._a-zA-Z0-9]+$
                                    maxLength: 253
                              maxProperties: 16
                            basicAuth:
                              description: A user name, and a password from a Secret.
                              type: object
                              required:
                              - username
                              - password
                              properties:
                                username:
                                  description: The user's name.
                                  type: string
                                  maxLength: 256
                                password:
                                  description: Where the password is kept.
                                  type: object
                                  required:
                                  - name
                                  - key
                                  properties:
                                    name:
                                      description: A Secret in this namespace.
                                      type: string
                                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                      maxLength: 253
                                    key:
                                      description: One of its keys.
                                      type: string
                                      pattern: ^[-._a-zA-Z0-9]+$
                                      maxLength: 253
                            tls:
                              description: A CA and a client certificate from a Secret.
                              type: object
                              required:
                              - secretName
                              properties:
                                secretName:
                                  description: A Secret with ca.crt to verify the pod, and tls.crt with tls.key to log in.
                                  type: string
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  maxLength: 253
                                serverName:
                                  description: The name that the pod's certificate must have, instead of its address.
                                  type: string
                                  maxLength: 253
                            body:
                              description: The request's body.
                              type: string
                              maxLength: 8192
                            bodyContains:
                              description: Text that the reply must contain, besides a 2xx status.
                              type: string
                              maxLength: 1024
                            expect:
                              description: A CEL expression that must be true.
                              type: string
                              maxLength: 2048
                            timeout:
                              description: 'How long it may take: 4s by default, and 60s in a hook.'
                              type: string
                              maxLength: 32
                              x-kubernetes-validations:
                              - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                                message: must be a duration such as 90s, 10m or 1h30m
                        prometheus:
                          description: A query that must return samples, all within bounds.
                          type: object
                          required:
                          - query
                          properties:
                            query:
                              description: An instant PromQL query.
                              type: string
                              minLength: 1
                              maxLength: 4096
                            min:
                              description: Every sample must be at least this.
                              type: number
                            max:
                              description: Every sample must be at most this.
                              type: number
                            expect:
                              description: A CEL expression that must be true.
                              type: string
                              maxLength: 2048
                            timeout:
                              description: 'How long it may take: 4s by default, and 60s in a hook.'
                              type: string
                              maxLength: 32
                              x-kubernetes-validations:
                              - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                                message: must be a duration such as 90s, 10m or 1h30m
                          x-kubernetes-validations:
                          - rule: has(self.min) || has(self.max) || has(self.expect)
                            message: set min, max or both, or expect
                          - rule: '!has(self.min) || !has(self.max) || self.min <= self.max'
                            message: min must not be above max
                        resource:
                          description: An object in this namespace whose status must be Current, or that must meet expect.
                          type: object
                          required:
                          - apiVersion
                          - kind
                          - name
                          properties:
                            apiVersion:
                              description: The object's group and version.
                              type: string
                              pattern: ^([a-z0-9][-a-z0-9.]*/)?[a-z0-9][-a-z0-9]*$
                              maxLength: 317
                            kind:
                              description: The object's kind.
                              type: string
                              pattern: ^[A-Za-z][-A-Za-z0-9]*$
                              maxLength: 63
                            name:
                              description: The object's name, in this namespace.
                              type: string
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              maxLength: 253
                            expect:
                              description: A CEL expression that must be true.
                              type: string
                              maxLength: 2048
                            timeout:
                              description: 'How long it may take: 4s by default, and 60s in a hook.'
                              type: string
                              maxLength: 32
                              x-kubernetes-validations:
                              - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                                message: must be a duration such as 90s, 10m or 1h30m
                          x-kubernetes-validations:
                          - rule: self.apiVersion != 'v1' || self.kind != 'Secret'
                            message: a gate cannot read a Secret
                        job:
                          description: A Job that is told about the pod in its environment.
                          type: object
                          required:
                          - fromCronJob
                          properties:
                            fromCronJob:
                              description: 'A CronJob in this namespace, labelled statefulrollout.io/hook: "true", whose job
                                template is run.'
                              type: string
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              maxLength: 253
                      x-kubernetes-validations:
                      - rule: '[has(self.exec), has(self.http), has(self.prometheus), has(self.resource), has(self.job)].exists_one(x,
                          x)'
                        message: set exactly one of exec, http, prometheus, resource, job
                    maxItems: 16
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys:
                    - name
                  beforeScaleDown:
                    description: Run in order before a surplus pod may go.
                    type: array
                    items:
                      type: object
                      required:
                      - name
                      properties:
                        name:
                          description: Names the hook in status and events.
                          type: string
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          maxLength: 63
                        exec:
                          description: A command in the pod, which must exit with 0.
                          type: object
                          required:
                          - command
                          properties:
                            command:
                              description: The program and its arguments. There is no shell.
                              type: array
                              items:
                                type: string
                                maxLength: 8192
                              maxItems: 64
                              minItems: 1
                            container:
                              description: Where it runs, if not in the pod's default container.
                              type: string
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              maxLength: 63
                            expect:
                              description: A CEL expression that must be true.
                              type: string
                              maxLength: 2048
                            timeout:
                              description: 'How long it may take: 4s by default, and 60s in a hook.'
                              type: string
                              maxLength: 32
                              x-kubernetes-validations:
                              - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                                message: must be a duration such as 90s, 10m or 1h30m
                            stdinFrom:
                              description: The value of a Secret's key, as a line on the command's standard input.
                              type: object
                              required:
                              - name
                              - key
                              properties:
                                name:
                                  description: A Secret in this namespace.
                                  type: string
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  maxLength: 253
                                key:
                                  description: One of its keys.
                                  type: string
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  maxLength: 253
                        http:
                          description: A request to the pod, which must answer with 2xx.
                          type: object
                          required:
                          - port
                          properties:
                            port:
                              description: The pod's port, by number or by the name of a container port.
                              x-kubernetes-int-or-string: true
                              pattern: ^[a-z0-9-]*[a-z][a-z0-9-]*$
                              minimum: 1
                              maximum: 65535
                            path:
                              description: The path and query.
                              type: string
                              pattern: ^/
                              maxLength: 2048
                              default: /
                            scheme:
                              description: HTTP or HTTPS. The certificate is verified only if tls gives a CA.
                              type: string
                              enum:
                              - HTTP
                              - HTTPS
                              default: HTTP
                            method:
                              description: The request's method.
                              type: string
                              enum:
                              - GET
                              - HEAD
                              - POST
                              - PUT
                              - PATCH
                              - DELETE
                              default: GET
                            headers:
                              description: Request headers. Anyone who can read this object can read them.
                              type: object
                              additionalProperties:
                                type: string
                            headersFrom:
                              description: Request headers whose values are kept in Secrets.
                              type: object
                              additionalProperties:
                                type: object
                                required:
                                - name
                                - key
                                properties:
                                  name:
                                    description: A Secret in this namespace.
                                    type: string
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    maxLength: 253
                                  key:
                                    description: One of its keys.
                                    type: string
                                    pattern: ^[-._a-zA-Z0-9]+$
                                    maxLength: 253
                              maxProperties: 16
                            basicAuth:
                              description: A user name, and a password from a Secret.
                              type: object
                              required:
                              - username
                              - password
                              properties:
                                username:
                                  description: The user's name.
                                  type: string
                                  maxLength: 256
                                password:
                                  description: Where the password is kept.
                                  type: object
                                  required:
                                  - name
                                  - key
                                  properties:
                                    name:
                                      description: A Secret in this namespace.
                                      type: string
                                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                      maxLength: 253
                                    key:
                                      description: One of its keys.
                                      type: string
                                      pattern: ^[-._a-zA-Z0-9]+$
                                      maxLength: 253
                            tls:
                              description: A CA and a client certificate from a Secret.
                              type: object
                              required:
                              - secretName
                              properties:
                                secretName:
                                  description: A Secret with ca.crt to verify the pod, and tls.crt with tls.key to log in.
                                  type: string
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  maxLength: 253
                                serverName:
                                  description: The name that the pod's certificate must have, instead of its address.
                                  type: string
                                  maxLength: 253
                            body:
                              description: The request's body.
                              type: string
                              maxLength: 8192
                            bodyContains:
                              description: Text that the reply must contain, besides a 2xx status.
                              type: string
                              maxLength: 1024
                            expect:
                              description: A CEL expression that must be true.
                              type: string
                              maxLength: 2048
                            timeout:
                              description: 'How long it may take: 4s by default, and 60s in a hook.'
                              type: string
                              maxLength: 32
                              x-kubernetes-validations:
                              - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                                message: must be a duration such as 90s, 10m or 1h30m
                        prometheus:
                          description: A query that must return samples, all within bounds.
                          type: object
                          required:
                          - query
                          properties:
                            query:
                              description: An instant PromQL query.
                              type: string
                              minLength: 1
                              maxLength: 4096
                            min:
                              description: Every sample must be at least this.
                              type: number
                            max:
                              description: Every sample must be at most this.
                              type: number
                            expect:
                              description: A CEL expression that must be true.
                              type: string
                              maxLength: 2048
                            timeout:
                              description: 'How long it may take: 4s by default, and 60s in a hook.'
                              type: string
                              maxLength: 32
                              x-kubernetes-validations:
                              - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                                message: must be a duration such as 90s, 10m or 1h30m
                          x-kubernetes-validations:
                          - rule: has(self.min) || has(self.max) || has(self.expect)
                            message: set min, max or both, or expect
                          - rule: '!has(self.min) || !has(self.max) || self.min <= self.max'
                            message: min must not be above max
                        resource:
                          description: An object in this namespace whose status must be Current, or that must meet expect.
                          type: object
                          required:
                          - apiVersion
                          - kind
                          - name
                          properties:
                            apiVersion:
                              description: The object's group and version.
                              type: string
                              pattern: ^([a-z0-9][-a-z0-9.]*/)?[a-z0-9][-a-z0-9]*$
                              maxLength: 317
                            kind:
                              description: The object's kind.
                              type: string
                              pattern: ^[A-Za-z][-A-Za-z0-9]*$
                              maxLength: 63
                            name:
                              description: The object's name, in this namespace.
                              type: string
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              maxLength: 253
                            expect:
                              description: A CEL expression that must be true.
                              type: string
                              maxLength: 2048
                            timeout:
                              description: 'How long it may take: 4s by default, and 60s in a hook.'
                              type: string
                              maxLength: 32
                              x-kubernetes-validations:
                              - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                                message: must be a duration such as 90s, 10m or 1h30m
                          x-kubernetes-validations:
                          - rule: self.apiVersion != 'v1' || self.kind != 'Secret'
                            message: a gate cannot read a Secret
                        job:
                          description: A Job that is told about the pod in its environment.
                          type: object
                          required:
                          - fromCronJob
                          properties:
                            fromCronJob:
                              description: 'A CronJob in this namespace, labelled statefulrollout.io/hook: "true", whose job
                                template is run.'
                              type: string
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              maxLength: 253
                        runIn:
                          description: 'The pod that joins or leaves, or a Peer: the leader, or else a Ready pod that stays.'
                          type: string
                          enum:
                          - Pod
                          - Peer
                          default: Pod
                      x-kubernetes-validations:
                      - rule: '[has(self.exec), has(self.http), has(self.prometheus), has(self.resource), has(self.job)].exists_one(x,
                          x)'
                        message: set exactly one of exec, http, prometheus, resource, job
                    maxItems: 16
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys:
                    - name
                  afterScaleDown:
                    description: Run in order, in a peer, once it has gone.
                    type: array
                    items:
                      type: object
                      required:
                      - name
                      properties:
                        name:
                          description: Names the hook in status and events.
                          type: string
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          maxLength: 63
                        exec:
                          description: A command in the pod, which must exit with 0.
                          type: object
                          required:
                          - command
                          properties:
                            command:
                              description: The program and its arguments. There is no shell.
                              type: array
                              items:
                                type: string
                                maxLength: 8192
                              maxItems: 64
                              minItems: 1
                            container:
                              description: Where it runs, if not in the pod's default container.
                              type: string
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              maxLength: 63
                            expect:
                              description: A CEL expression that must be true.
                              type: string
                              maxLength: 2048
                            timeout:
                              description: 'How long it may take: 4s by default, and 60s in a hook.'
                              type: string
                              maxLength: 32
                              x-kubernetes-validations:
                              - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                                message: must be a duration such as 90s, 10m or 1h30m
                            stdinFrom:
                              description: The value of a Secret's key, as a line on the command's standard input.
                              type: object
                              required:
                              - name
                              - key
                              properties:
                                name:
                                  description: A Secret in this namespace.
                                  type: string
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  maxLength: 253
                                key:
                                  description: One of its keys.
                                  type: string
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  maxLength: 253
                        http:
                          description: A request to the pod, which must answer with 2xx.
                          type: object
                          required:
                          - port
                          properties:
                            port:
                              description: The pod's port, by number or by the name of a container port.
                              x-kubernetes-int-or-string: true
                              pattern: ^[a-z0-9-]*[a-z][a-z0-9-]*$
                              minimum: 1
                              maximum: 65535
                            path:
                              description: The path and query.
                              type: string
                              pattern: ^/
                              maxLength: 2048
                              default: /
                            scheme:
                              description: HTTP or HTTPS. The certificate is verified only if tls gives a CA.
                              type: string
                              enum:
                              - HTTP
                              - HTTPS
                              default: HTTP
                            method:
                              description: The request's method.
                              type: string
                              enum:
                              - GET
                              - HEAD
                              - POST
                              - PUT
                              - PATCH
                              - DELETE
                              default: GET
                            headers:
                              description: Request headers. Anyone who can read this object can read them.
                              type: object
                              additionalProperties:
                                type: string
                            headersFrom:
                              description: Request headers whose values are kept in Secrets.
                              type: object
                              additionalProperties:
                                type: object
                                required:
                                - name
                                - key
                                properties:
                                  name:
                                    description: A Secret in this namespace.
                                    type: string
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    maxLength: 253
                                  key:
                                    description: One of its keys.
                                    type: string
                                    pattern: ^[-._a-zA-Z0-9]+$
                                    maxLength: 253
                              maxProperties: 16
                            basicAuth:
                              description: A user name, and a password from a Secret.
                              type: object
                              required:
                              - username
                              - password
                              properties:
                                username:
                                  description: The user's name.
                                  type: string
                                  maxLength: 256
                                password:
                                  description: Where the password is kept.
                                  type: object
                                  required:
                                  - name
                                  - key
                                  properties:
                                    name:
                                      description: A Secret in this namespace.
                                      type: string
                                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                      maxLength: 253
                                    key:
                                      description: One of its keys.
                                      type: string
                                      pattern: ^[-._a-zA-Z0-9]+$
                                      maxLength: 253
                            tls:
                              description: A CA and a client certificate from a Secret.
                              type: object
                              required:
                              - secretName
                              properties:
                                secretName:
                                  description: A Secret with ca.crt to verify the pod, and tls.crt with tls.key to log in.
                                  type: string
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  maxLength: 253
                                serverName:
                                  description: The name that the pod's certificate must have, instead of its address.
                                  type: string
                                  maxLength: 253
                            body:
                              description: The request's body.
                              type: string
                              maxLength: 8192
                            bodyContains:
                              description: Text that the reply must contain, besides a 2xx status.
                              type: string
                              maxLength: 1024
                            expect:
                              description: A CEL expression that must be true.
                              type: string
                              maxLength: 2048
                            timeout:
                              description: 'How long it may take: 4s by default, and 60s in a hook.'
                              type: string
                              maxLength: 32
                              x-kubernetes-validations:
                              - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                                message: must be a duration such as 90s, 10m or 1h30m
                        prometheus:
                          description: A query that must return samples, all within bounds.
                          type: object
                          required:
                          - query
                          properties:
                            query:
                              description: An instant PromQL query.
                              type: string
                              minLength: 1
                              maxLength: 4096
                            min:
                              description: Every sample must be at least this.
                              type: number
                            max:
                              description: Every sample must be at most this.
                              type: number
                            expect:
                              description: A CEL expression that must be true.
                              type: string
                              maxLength: 2048
                            timeout:
                              description: 'How long it may take: 4s by default, and 60s in a hook.'
                              type: string
                              maxLength: 32
                              x-kubernetes-validations:
                              - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                                message: must be a duration such as 90s, 10m or 1h30m
                          x-kubernetes-validations:
                          - rule: has(self.min) || has(self.max) || has(self.expect)
                            message: set min, max or both, or expect
                          - rule: '!has(self.min) || !has(self.max) || self.min <= self.max'
                            message: min must not be above max
                        resource:
                          description: An object in this namespace whose status must be Current, or that must meet expect.
                          type: object
                          required:
                          - apiVersion
                          - kind
                          - name
                          properties:
                            apiVersion:
                              description: The object's group and version.
                              type: string
                              pattern: ^([a-z0-9][-a-z0-9.]*/)?[a-z0-9][-a-z0-9]*$
                              maxLength: 317
                            kind:
                              description: The object's kind.
                              type: string
                              pattern: ^[A-Za-z][-A-Za-z0-9]*$
                              maxLength: 63
                            name:
                              description: The object's name, in this namespace.
                              type: string
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              maxLength: 253
                            expect:
                              description: A CEL expression that must be true.
                              type: string
                              maxLength: 2048
                            timeout:
                              description: 'How long it may take: 4s by default, and 60s in a hook.'
                              type: string
                              maxLength: 32
                              x-kubernetes-validations:
                              - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                                message: must be a duration such as 90s, 10m or 1h30m
                          x-kubernetes-validations:
                          - rule: self.apiVersion != 'v1' || self.kind != 'Secret'
                            message: a gate cannot read a Secret
                        job:
                          description: A Job that is told about the pod in its environment.
                          type: object
                          required:
                          - fromCronJob
                          properties:
                            fromCronJob:
                              description: 'A CronJob in this namespace, labelled statefulrollout.io/hook: "true", whose job
                                template is run.'
                              type: string
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              maxLength: 253
                        runIn:
                          description: The leader, or else a Ready pod that stays.
                          type: string
                          enum:
                          - Peer
                          default: Peer
                      x-kubernetes-validations:
                      - rule: '[has(self.exec), has(self.http), has(self.prometheus), has(self.resource), has(self.job)].exists_one(x,
                          x)'
                        message: set exactly one of exec, http, prometheus, resource, job
                    maxItems: 16
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys:
                    - name
                  afterScaleUp:
                    description: Run in order for a new pod, or one whose leaving was called off.
                    type: array
                    items:
                      type: object
                      required:
                      - name
                      properties:
                        name:
                          description: Names the hook in status and events.
                          type: string
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          maxLength: 63
                        exec:
                          description: A command in the pod, which must exit with 0.
                          type: object
                          required:
                          - command
                          properties:
                            command:
                              description: The program and its arguments. There is no shell.
                              type: array
                              items:
                                type: string
                                maxLength: 8192
                              maxItems: 64
                              minItems: 1
                            container:
                              description: Where it runs, if not in the pod's default container.
                              type: string
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              maxLength: 63
                            expect:
                              description: A CEL expression that must be true.
                              type: string
                              maxLength: 2048
                            timeout:
                              description: 'How long it may take: 4s by default, and 60s in a hook.'
                              type: string
                              maxLength: 32
                              x-kubernetes-validations:
                              - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                                message: must be a duration such as 90s, 10m or 1h30m
                            stdinFrom:
                              description: The value of a Secret's key, as a line on the command's standard input.
                              type: object
                              required:
                              - name
                              - key
                              properties:
                                name:
                                  description: A Secret in this namespace.
                                  type: string
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  maxLength: 253
                                key:
                                  description: One of its keys.
                                  type: string
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  maxLength: 253
                        http:
                          description: A request to the pod, which must answer with 2xx.
                          type: object
                          required:
                          - port
                          properties:
                            port:
                              description: The pod's port, by number or by the name of a container port.
                              x-kubernetes-int-or-string: true
                              pattern: ^[a-z0-9-]*[a-z][a-z0-9-]*$
                              minimum: 1
                              maximum: 65535
                            path:
                              description: The path and query.
                              type: string
                              pattern: ^/
                              maxLength: 2048
                              default: /
                            scheme:
                              description: HTTP or HTTPS. The certificate is verified only if tls gives a CA.
                              type: string
                              enum:
                              - HTTP
                              - HTTPS
                              default: HTTP
                            method:
                              description: The request's method.
                              type: string
                              enum:
                              - GET
                              - HEAD
                              - POST
                              - PUT
                              - PATCH
                              - DELETE
                              default: GET
                            headers:
                              description: Request headers. Anyone who can read this object can read them.
                              type: object
                              additionalProperties:
                                type: string
                            headersFrom:
                              description: Request headers whose values are kept in Secrets.
                              type: object
                              additionalProperties:
                                type: object
                                required:
                                - name
                                - key
                                properties:
                                  name:
                                    description: A Secret in this namespace.
                                    type: string
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    maxLength: 253
                                  key:
                                    description: One of its keys.
                                    type: string
                                    pattern: ^[-._a-zA-Z0-9]+$
                                    maxLength: 253
                              maxProperties: 16
                            basicAuth:
                              description: A user name, and a password from a Secret.
                              type: object
                              required:
                              - username
                              - password
                              properties:
                                username:
                                  description: The user's name.
                                  type: string
                                  maxLength: 256
                                password:
                                  description: Where the password is kept.
                                  type: object
                                  required:
                                  - name
                                  - key
                                  properties:
                                    name:
                                      description: A Secret in this namespace.
                                      type: string
                                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                      maxLength: 253
                                    key:
                                      description: One of its keys.
                                      type: string
                                      pattern: ^[-._a-zA-Z0-9]+$
                                      maxLength: 253
                            tls:
                              description: A CA and a client certificate from a Secret.
                              type: object
                              required:
                              - secretName
                              properties:
                                secretName:
                                  description: A Secret with ca.crt to verify the pod, and tls.crt with tls.key to log in.
                                  type: string
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  maxLength: 253
                                serverName:
                                  description: The name that the pod's certificate must have, instead of its address.
                                  type: string
                                  maxLength: 253
                            body:
                              description: The request's body.
                              type: string
                              maxLength: 8192
                            bodyContains:
                              description: Text that the reply must contain, besides a 2xx status.
                              type: string
                              maxLength: 1024
                            expect:
                              description: A CEL expression that must be true.
                              type: string
                              maxLength: 2048
                            timeout:
                              description: 'How long it may take: 4s by default, and 60s in a hook.'
                              type: string
                              maxLength: 32
                              x-kubernetes-validations:
                              - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                                message: must be a duration such as 90s, 10m or 1h30m
                        prometheus:
                          description: A query that must return samples, all within bounds.
                          type: object
                          required:
                          - query
                          properties:
                            query:
                              description: An instant PromQL query.
                              type: string
                              minLength: 1
                              maxLength: 4096
                            min:
                              description: Every sample must be at least this.
                              type: number
                            max:
                              description: Every sample must be at most this.
                              type: number
                            expect:
                              description: A CEL expression that must be true.
                              type: string
                              maxLength: 2048
                            timeout:
                              description: 'How long it may take: 4s by default, and 60s in a hook.'
                              type: string
                              maxLength: 32
                              x-kubernetes-validations:
                              - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                                message: must be a duration such as 90s, 10m or 1h30m
                          x-kubernetes-validations:
                          - rule: has(self.min) || has(self.max) || has(self.expect)
                            message: set min, max or both, or expect
                          - rule: '!has(self.min) || !has(self.max) || self.min <= self.max'
                            message: min must not be above max
                        resource:
                          description: An object in this namespace whose status must be Current, or that must meet expect.
                          type: object
                          required:
                          - apiVersion
                          - kind
                          - name
                          properties:
                            apiVersion:
                              description: The object's group and version.
                              type: string
                              pattern: ^([a-z0-9][-a-z0-9.]*/)?[a-z0-9][-a-z0-9]*$
                              maxLength: 317
                            kind:
                              description: The object's kind.
                              type: string
                              pattern: ^[A-Za-z][-A-Za-z0-9]*$
                              maxLength: 63
                            name:
                              description: The object's name, in this namespace.
                              type: string
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              maxLength: 253
                            expect:
                              description: A CEL expression that must be true.
                              type: string
                              maxLength: 2048
                            timeout:
                              description: 'How long it may take: 4s by default, and 60s in a hook.'
                              type: string
                              maxLength: 32
                              x-kubernetes-validations:
                              - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                                message: must be a duration such as 90s, 10m or 1h30m
                          x-kubernetes-validations:
                          - rule: self.apiVersion != 'v1' || self.kind != 'Secret'
                            message: a gate cannot read a Secret
                        job:
                          description: A Job that is told about the pod in its environment.
                          type: object
                          required:
                          - fromCronJob
                          properties:
                            fromCronJob:
                              description: 'A CronJob in this namespace, labelled statefulrollout.io/hook: "true", whose job
                                template is run.'
                              type: string
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              maxLength: 253
                        runIn:
                          description: 'The pod that joins or leaves, or a Peer: the leader, or else a Ready pod that stays.'
                          type: string
                          enum:
                          - Pod
                          - Peer
                          default: Pod
                      x-kubernetes-validations:
                      - rule: '[has(self.exec), has(self.http), has(self.prometheus), has(self.resource), has(self.job)].exists_one(x,
                          x)'
                        message: set exactly one of exec, http, prometheus, resource, job
                    maxItems: 16
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys:
                    - name
              steps:
                description: Canary steps, which begin again for each release.
                type: array
                items:
                  type: object
                  required:
                  - pods
                  properties:
                    pods:
                      description: How many pods are updated when this step ends, in all. A percentage is rounded down.
                      x-kubernetes-int-or-string: true
                      pattern: ^(100|[1-9][0-9]?)%$
                      minimum: 1
                      maximum: 2147483647
                    pause:
                      description: How long to stay at this step, or Manual to stay until promoted.
                      type: string
                      maxLength: 32
                      x-kubernetes-validations:
                      - rule: "self == 'Manual' || self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                        message: must be Manual or a duration like 10m
                      default: Manual
                maxItems: 32
              windows:
                description: If there are any, removals start only inside one.
                type: array
                items:
                  type: object
                  required:
                  - schedule
                  - duration
                  properties:
                    schedule:
                      description: When the window opens, in five cron fields.
                      type: string
                      maxLength: 256
                    duration:
                      description: How long it stays open.
                      type: string
                      maxLength: 32
                      x-kubernetes-validations:
                      - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                        message: must be a duration such as 90s, 10m or 1h30m
                    timeZone:
                      description: The schedule's IANA time zone.
                      type: string
                      maxLength: 64
                      default: UTC
                maxItems: 16
              analysis:
                description: Measurements that judge the new revision, for as long as it is rolled out.
                type: array
                items:
                  type: object
                  required:
                  - name
                  properties:
                    name:
                      description: Names the analysis in status and events.
                      type: string
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      maxLength: 63
                    exec:
                      description: A command in the pod, which must exit with 0.
                      type: object
                      required:
                      - command
                      properties:
                        command:
                          description: The program and its arguments. There is no shell.
                          type: array
                          items:
                            type: string
                            maxLength: 8192
                          maxItems: 64
                          minItems: 1
                        container:
                          description: Where it runs, if not in the pod's default container.
                          type: string
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          maxLength: 63
                        expect:
                          description: A CEL expression that must be true.
                          type: string
                          maxLength: 2048
                        timeout:
                          description: 'How long it may take: 4s by default, and 60s in a hook.'
                          type: string
                          maxLength: 32
                          x-kubernetes-validations:
                          - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                            message: must be a duration such as 90s, 10m or 1h30m
                        stdinFrom:
                          description: The value of a Secret's key, as a line on the command's standard input.
                          type: object
                          required:
                          - name
                          - key
                          properties:
                            name:
                              description: A Secret in this namespace.
                              type: string
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              maxLength: 253
                            key:
                              description: One of its keys.
                              type: string
                              pattern: ^[-._a-zA-Z0-9]+$
                              maxLength: 253
                    http:
                      description: A request to the pod, which must answer with 2xx.
                      type: object
                      required:
                      - port
                      properties:
                        port:
                          description: The pod's port, by number or by the name of a container port.
                          x-kubernetes-int-or-string: true
                          pattern: ^[a-z0-9-]*[a-z][a-z0-9-]*$
                          minimum: 1
                          maximum: 65535
                        path:
                          description: The path and query.
                          type: string
                          pattern: ^/
                          maxLength: 2048
                          default: /
                        scheme:
                          description: HTTP or HTTPS. The certificate is verified only if tls gives a CA.
                          type: string
                          enum:
                          - HTTP
                          - HTTPS
                          default: HTTP
                        method:
                          description: The request's method.
                          type: string
                          enum:
                          - GET
                          - HEAD
                          - POST
                          - PUT
                          - PATCH
                          - DELETE
                          default: GET
                        headers:
                          description: Request headers. Anyone who can read this object can read them.
                          type: object
                          additionalProperties:
                            type: string
                        headersFrom:
                          description: Request headers whose values are kept in Secrets.
                          type: object
                          additionalProperties:
                            type: object
                            required:
                            - name
                            - key
                            properties:
                              name:
                                description: A Secret in this namespace.
                                type: string
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                maxLength: 253
                              key:
                                description: One of its keys.
                                type: string
                                pattern: ^[-._a-zA-Z0-9]+$
                                maxLength: 253
                          maxProperties: 16
                        basicAuth:
                          description: A user name, and a password from a Secret.
                          type: object
                          required:
                          - username
                          - password
                          properties:
                            username:
                              description: The user's name.
                              type: string
                              maxLength: 256
                            password:
                              description: Where the password is kept.
                              type: object
                              required:
                              - name
                              - key
                              properties:
                                name:
                                  description: A Secret in this namespace.
                                  type: string
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  maxLength: 253
                                key:
                                  description: One of its keys.
                                  type: string
                                  pattern: ^[-._a-zA-Z0-9]+$
                                  maxLength: 253
                        tls:
                          description: A CA and a client certificate from a Secret.
                          type: object
                          required:
                          - secretName
                          properties:
                            secretName:
                              description: A Secret with ca.crt to verify the pod, and tls.crt with tls.key to log in.
                              type: string
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              maxLength: 253
                            serverName:
                              description: The name that the pod's certificate must have, instead of its address.
                              type: string
                              maxLength: 253
                        body:
                          description: The request's body.
                          type: string
                          maxLength: 8192
                        bodyContains:
                          description: Text that the reply must contain, besides a 2xx status.
                          type: string
                          maxLength: 1024
                        expect:
                          description: A CEL expression that must be true.
                          type: string
                          maxLength: 2048
                        timeout:
                          description: 'How long it may take: 4s by default, and 60s in a hook.'
                          type: string
                          maxLength: 32
                          x-kubernetes-validations:
                          - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                            message: must be a duration such as 90s, 10m or 1h30m
                    prometheus:
                      description: A query that must return samples, all within bounds.
                      type: object
                      required:
                      - query
                      properties:
                        query:
                          description: An instant PromQL query.
                          type: string
                          minLength: 1
                          maxLength: 4096
                        min:
                          description: Every sample must be at least this.
                          type: number
                        max:
                          description: Every sample must be at most this.
                          type: number
                        expect:
                          description: A CEL expression that must be true.
                          type: string
                          maxLength: 2048
                        timeout:
                          description: 'How long it may take: 4s by default, and 60s in a hook.'
                          type: string
                          maxLength: 32
                          x-kubernetes-validations:
                          - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                            message: must be a duration such as 90s, 10m or 1h30m
                      x-kubernetes-validations:
                      - rule: has(self.min) || has(self.max) || has(self.expect)
                        message: set min, max or both, or expect
                      - rule: '!has(self.min) || !has(self.max) || self.min <= self.max'
                        message: min must not be above max
                    interval:
                      description: The time between two measurements.
                      type: string
                      maxLength: 32
                      x-kubernetes-validations:
                      - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                        message: must be a duration such as 90s, 10m or 1h30m
                      default: 30s
                    failureLimit:
                      description: How many failed measurements are tolerated.
                      type: integer
                      format: int64
                      minimum: 0
                      default: 0
                    warmUp:
                      description: How long an updated pod is ready before it is measured. By default none, and for a query
                        its longest range and offset plus two intervals.
                      type: string
                      maxLength: 32
                      x-kubernetes-validations:
                      - rule: "self.matches(r'^(0|([0-9]+(\\.[0-9]+)?(ns|us|\xB5s|ms|s|m|h))+)$')"
                        message: must be a duration such as 90s, 10m or 1h30m
                  x-kubernetes-validations:
                  - rule: '[has(self.exec), has(self.http), has(self.prometheus)].exists_one(x, x)'
                    message: set exactly one of exec, http, prometheus
                maxItems: 16
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - name
              protect:
                description: What the webhooks guard.
                type: object
                properties:
                  evictions:
                    description: An eviction, as by a node drain, takes the path of a release.
                    type: boolean
                    default: false
                  revisions:
                    description: A lost pod comes back on the revision that it had.
                    type: boolean
                    default: false
                  scaleDown:
                    description: A surplus pod stays until it has handed over and is emptied.
                    type: boolean
                    default: false
          status:
            description: Where the rollout stands.
            default: {}
            type: object
            properties:
              observedGeneration:
                description: The generation that this status describes.
                type: integer
                format: int64
                default: -1
              phase:
                description: Complete, Progressing, Blocked, Paused or Failed.
                type: string
                enum:
                - Complete
                - Progressing
                - Blocked
                - Paused
                - Failed
              reason:
                description: Why, in one CamelCase word.
                type: string
              message:
                description: What is in the way, and what would clear it.
                type: string
              phaseSince:
                description: When the phase last changed.
                type: string
                format: date-time
              replicas:
                description: How many pods the targets should have.
                type: integer
                format: int64
              updatedReplicas:
                description: How many of them are on the update revision.
                type: integer
                format: int64
              availableReplicas:
                description: How many of them are ready and have soaked.
                type: integer
                format: int64
              lastProgressTime:
                description: When a release last began or ended, or a pod was removed or finished.
                type: string
                format: date-time
              unservedSince:
                description: Since when no pod has been Ready.
                type: string
                format: date-time
              targets:
                description: The StatefulSets that are targeted.
                type: array
                items:
                  type: object
                  required:
                  - name
                  properties:
                    name:
                      description: The StatefulSet's name.
                      type: string
                    uid:
                      description: Its UID.
                      type: string
                    observedGeneration:
                      description: Its generation that this status describes.
                      type: integer
                      format: int64
                    currentRevision:
                      description: The revision of its last complete rollout, if known.
                      type: string
                    updateRevision:
                      description: The revision that its pods are brought to.
                      type: string
                    templates:
                      description: A digest of the template of each revision in use.
                      type: object
                      additionalProperties:
                        type: string
                    containers:
                      description: The ordinary containers in each of those templates.
                      type: object
                      additionalProperties:
                        type: array
                        items:
                          type: string
                    ordinals:
                      description: The ordinals that have had a pod, as in 0-3,7.
                      type: string
                    updatedOrdinals:
                      description: Those whose latest pod was on the update revision.
                      type: string
                    unproven:
                      description: The release has moved its pods, and no revision is complete.
                      type: boolean
                    supersededOrdinals:
                      description: By revision, those whose latest pod was on neither of these two.
                      type: object
                      additionalProperties:
                        type: string
                    members:
                      description: The ordinals that have run since they were added, and not left.
                      type: string
                    leftAt:
                      description: By pod, when a member left whose claims are kept.
                      type: object
                      additionalProperties:
                        type: string
                        format: date-time
              targetNames:
                description: Their names in one line, as a column shows no list.
                type: string
              absentTargets:
                description: What is known of targets that are gone, and may come back.
                type: array
                items:
                  type: object
                  required:
                  - name
                  properties:
                    name:
                      description: The StatefulSet's name.
                      type: string
                    uid:
                      description: Its UID.
                      type: string
                    observedGeneration:
                      description: Its generation that this status describes.
                      type: integer
                      format: int64
                    currentRevision:
                      description: The revision of its last complete rollout, if known.
                      type: string
                    updateRevision:
                      description: The revision that its pods are brought to.
                      type: string
                    templates:
                      description: A digest of the template of each revision in use.
                      type: object
                      additionalProperties:
                        type: string
                    containers:
                      description: The ordinary containers in each of those templates.
                      type: object
                      additionalProperties:
                        type: array
                        items:
                          type: string
                    ordinals:
                      description: The ordinals that have had a pod, as in 0-3,7.
                      type: string
                    updatedOrdinals:
                      description: Those whose latest pod was on the update revision.
                      type: string
                    unproven:
                      description: The release has moved its pods, and no revision is complete.
                      type: boolean
                    supersededOrdinals:
                      description: By revision, those whose latest pod was on neither of these two.
                      type: object
                      additionalProperties:
                        type: string
                    members:
                      description: The ordinals that have run since they were added, and not left.
                      type: string
                    leftAt:
                      description: By pod, when a member left whose claims are kept.
                      type: object
                      additionalProperties:
                        type: string
                        format: date-time
              obstacle:
                description: What keeps the rollout from working, if anything.
                type: string
                enum:
                - UpToDate
                - RolledBack
                - ReplacingPods
                - RunningHook
                - HandingOver
                - Analyzing
                - AwaitingEviction
                - ScalingDown
                - ScalingUp
                - Checking
                - WaitingForPods
                - TargetNotObserved
                - Deleting
                - Paused
                - StepPause
                - AwaitingPromotion
                - InvalidSpec
                - TargetNotFound
                - TargetDeleting
                - TargetConflict
                - NotOnDelete
                - AdoptionReverted
                - PodUnavailable
                - DisruptionBudget
                - MultipleDisruptionBudgets
                - OutsideWindow
                - GateFailed
                - HookFailed
                - HandoverFailed
                - AnalysisInconclusive
                - LeaderUnknown
                - ScaleDownHeld
                - MemberLost
                - ShardUnknown
                - ShardChanged
                - TopologyUnknown
                - PodUpdateError
                - ReconcileError
                - ProgressDeadlineExceeded
                - ReplacementOutdated
                - PodRestarting
                - AnalysisFailed
                - RollingBack
              release:
                description: The release that is being rolled out, if any.
                type: object
                required:
                - id
                - revisions
                - startedAt
                properties:
                  id:
                    description: Names this run. A promotion is bound to it.
                    type: string
                  revisions:
                    description: A digest of the targets' update revisions.
                    type: string
                  startedAt:
                    description: When the release began.
                    type: string
                    format: date-time
                  step:
                    description: How many of spec.steps have been passed.
                    type: integer
                    format: int64
                  stepReachedAt:
                    description: When the current step's pause began.
                    type: string
                    format: date-time
                  cameBackOutdated:
                    description: How often each pod's successor was not on the update revision.
                    type: object
                    additionalProperties:
                      type: integer
                      format: int64
                  templates:
                    description: A digest of the targets' names and templates.
                    type: string
                  state:
                    description: Where the release stands.
                    type: string
                    enum:
                    - Rolling
                    - AtStep
                    - Frozen
                    - Failed
                    - RollingBack
                  enteredAt:
                    description: When it entered that state.
                    type: string
                    format: date-time
                  priorFaults:
                    description: How each pod was failing before the release, if it was.
                    type: object
                    additionalProperties:
                      type: array
                      items:
                        type: string
                  restarts:
                    description: By UID/container, restarts before a pod was done.
                    type: object
                    additionalProperties:
                      type: integer
                      format: int64
                  failedPods:
                    description: Those that have failed it, until they are done.
                    type: array
                    items:
                      type: string
                  failedTemplates:
                    description: The sets and templates that it has failed on.
                    type: array
                    items:
                      type: string
                  held:
                    description: It has failed, or its step allows no more pods.
                    type: boolean
                  analysis:
                    description: What each analysis has measured.
                    type: array
                    items:
                      type: object
                      required:
                      - name
                      properties:
                        name:
                          description: The analysis' name.
                          type: string
                        passed:
                          description: How many measurements have passed.
                          type: integer
                          format: int64
                        failed:
                          description: How many have failed.
                          type: integer
                          format: int64
                        inconclusive:
                          description: How many gave an error or no data.
                          type: integer
                          format: int64
                        outcome:
                          description: That of the latest measurement.
                          type: string
                          enum:
                          - Passed
                          - Failed
                          - Inconclusive
                        message:
                          description: Why the latest measurement did not pass.
                          type: string
                        measuredAt:
                          description: When it was taken.
                          type: string
                          format: date-time
                        pods:
                          description: How many updated pods it covered.
                          type: integer
                          format: int64
                        values:
                          description: The latest values of a query, oldest first.
                          type: array
                          items:
                            type: number
                  failedAnalysis:
                    description: The analysis that has failed the release, if one has.
                    type: string
                  retries:
                    description: How often `rollout retry` has given it another try.
                    type: integer
                    format: int64
              replacements:
                description: The pods that are being replaced.
                type: array
                items:
                  type: object
                  required:
                  - pod
                  - stage
                  - since
                  properties:
                    pod:
                      description: The pod's name.
                      type: string
                    stage:
                      description: Preparing until the pod is removed, Replacing until its successor is available, then Finishing
                        until the afterPod hooks ran and the gates pass.
                      type: string
                      enum:
                      - Preparing
                      - Replacing
                      - Finishing
                    since:
                      description: When the pod was chosen or, once it is, removed.
                      type: string
                      format: date-time
                    uid:
                      description: The UID of the chosen pod; empty for a pod that is only awaited.
                      type: string
                    revision:
                      description: The revision that the pod is replaced for.
                      type: string
                    run:
                      description: Tells this replacement's hook Jobs from those of any other.
                      type: string
                    zone:
                      description: The value of order.topologyKey on the chosen pod's node.
                      type: string
                    led:
                      description: It may have led its shard when it went.
                      type: boolean
                    wasReady:
                      description: The pod was ready when it was chosen, so it counts as ready until it is removed.
                      type: boolean
                    hooksDone:
                      description: The hooks of this stage that have succeeded.
                      type: array
                      items:
                        type: string
                    failedChecks:
                      description: A gate or an afterPod hook has failed on the successor, so a fix may replace it.
                      type: boolean
                    state:
                      description: Where the replacement stands.
                      type: string
                      enum:
                      - Chosen
                      - HandingOver
                      - Draining
                      - Removing
                      - Starting
                      - AfterHooks
                      - Verifying
                      - Rejected
                      - Stranded
                      - Undraining
                    enteredAt:
                      description: When it entered that state.
                      type: string
                      format: date-time
                    cause:
                      description: Why the pod is replaced.
                      type: string
                      enum:
                      - Release
                      - Fix
                      - Repair
                      - Eviction
                      - Override
                      - ScaleDown
                      - External
                      - Relapse
                    predecessor:
                      description: 'If the chosen pod is a successor that was never done: the UID of the pod before it.'
                      type: string
                    predecessorCause:
                      description: Why that pod was replaced.
                      type: string
                      enum:
                      - Release
                      - Fix
                      - Repair
                      - Eviction
                      - Override
                      - ScaleDown
                      - External
                      - Relapse
                    successor:
                      description: The successor's UID, once it has been available.
                      type: string
                    readyAt:
                      description: When the successor was seen to turn ready.
                      type: string
                      format: date-time
                    drained:
                      description: A beforePod hook has begun, so afterPod is owed in any case.
                      type: boolean
                    drainedAt:
                      description: When its beforePod hooks ended.
                      type: string
                      format: date-time
                    noHooks:
                      description: A person has asked for it without hooks.
                      type: boolean
                    fault:
                      description: How the successor was last seen to be broken.
                      type: string
                    clock:
                      description: The time that counts towards progressDeadline.
                      type: object
                      properties:
                        seconds:
                          description: The time that is counted so far.
                          type: number
                        runningSince:
                          description: Since when more counts; absent while stopped.
                          type: string
                          format: date-time
                    blame:
                      description: How much of it the release is to blame for.
                      type: object
                      properties:
                        seconds:
                          description: The time that is counted so far.
                          type: number
                        runningSince:
                          description: Since when more counts; absent while stopped.
                          type: string
                          format: date-time
                    handover:
                      description: The hand-over, if the pod led.
                      type: object
                      required:
                      - attempt
                      - candidate
                      - startedAt
                      properties:
                        attempt:
                          description: Counts the attempts, from 1.
                          type: integer
                          format: int64
                        candidate:
                          description: The pod that is to lead.
                          type: string
                        startedAt:
                          description: When this attempt began.
                          type: string
                          format: date-time
                        leaders:
                          description: How many pods led then. As many must lead afterwards.
                          type: integer
                          format: int64
                        failure:
                          description: Why the latest attempt that ended has failed.
                          type: string
                        movedAt:
                          description: When another pod was seen to lead.
                          type: string
                          format: date-time
                        leader:
                          description: That pod, which need not be the candidate.
                          type: string
                        failedAt:
                          description: When this attempt failed, or was undone.
                          type: string
                          format: date-time
                        gatedOn:
                          description: Digests of the spec and the pods when the gates passed.
                          type: string
                        candidateUid:
                          description: The candidate's UID.
                          type: string
                        cutOff:
                          description: Its command was cut off, and is not sent again.
                          type: boolean
                    passedChecks:
                      description: The gates that passed when it was let go.
                      type: array
                      items:
                        type: string
                    witnesses:
                      description: The gates that passed before the successor came, and have not since.
                      type: array
                      items:
                        type: string
                    generations:
                      description: A digest of the rollout's and the sets' generations then.
                      type: string
                    grantedUntil:
                      description: Until when a drainer's eviction is admitted.
                      type: string
                      format: date-time
                    lastHealthy:
                      description: Its budget needs no pod, yet refuses this one once our hook has made it unready.
                      type: boolean
              leadership:
                description: 'Who led: with shards always, or else while a pod is to go.'
                type: object
                properties:
                  leaders:
                    description: The UIDs of the pods that were last seen to lead.
                    type: array
                    items:
                      type: string
                  count:
                    description: How many led when any was first seen to.
                    type: integer
                    format: int64
                  silentSince:
                    description: By UID, since when a pod has told no role.
                    type: object
                    additionalProperties:
                      type: string
                      format: date-time
                  handovers:
                    description: By UID, each pod's latest hand-over.
                    type: object
                    additionalProperties:
                      type: object
                      required:
                      - attempt
                      - candidate
                      - startedAt
                      properties:
                        attempt:
                          description: Counts the attempts, from 1.
                          type: integer
                          format: int64
                        candidate:
                          description: The pod that is to lead.
                          type: string
                        startedAt:
                          description: When this attempt began.
                          type: string
                          format: date-time
                        leaders:
                          description: How many pods led then. As many must lead afterwards.
                          type: integer
                          format: int64
                        failure:
                          description: Why the latest attempt that ended has failed.
                          type: string
                        movedAt:
                          description: When another pod was seen to lead.
                          type: string
                          format: date-time
                        leader:
                          description: That pod, which need not be the candidate.
                          type: string
                        failedAt:
                          description: When this attempt failed, or was undone.
                          type: string
                          format: date-time
                        gatedOn:
                          description: Digests of the spec and the pods when the gates passed.
                          type: string
                        candidateUid:
                          description: The candidate's UID.
                          type: string
                        cutOff:
                          description: Its command was cut off, and is not sent again.
                          type: boolean
              sharding:
                description: Which pods are in which shard.
                type: object
                required:
                - source
                properties:
                  source:
                    description: A digest of how spec.shards finds the keys.
                    type: string
                  ordinals:
                    description: By StatefulSet and shard, as in 0-2,7.
                    type: object
                    additionalProperties:
                      type: object
                      additionalProperties:
                        type: string
                  unconfirmed:
                    description: By StatefulSet, the ordinals whose new pod has yet to report the same key.
                    type: object
                    additionalProperties:
                      type: string
                  newestPodAt:
                    description: A pod that was made later is unconfirmed too.
                    type: string
                    format: date-time
                  strays:
                    description: By pod, another shard that it may have moved to.
                    type: object
                    additionalProperties:
                      type: string
                  changedPod:
                    description: The pod that has lately reported another key than before.
                    type: string
                  changedAt:
                    description: When it did.
                    type: string
                    format: date-time
                  unservedSince:
                    description: By shard, since when no pod has been Ready.
                    type: object
                    additionalProperties:
                      type: string
                      format: date-time
              standbys:
                description: The unready pods that count as Ready.
                type: object
                properties:
                  passing:
                    description: The pods that stand by.
                    type: array
                    items:
                      type: string
                  changedAt:
                    description: When a pod stopped standing by or, until it has soaked, began to.
                    type: object
                    additionalProperties:
                      type: string
                      format: date-time
              releaseHooks:
                description: Present for as long as the afterRelease hooks are owed.
                type: object
                required:
                - release
                properties:
                  release:
                    description: The ID of the release whose hooks these are.
                    type: string
                  running:
                    description: The beforeRelease hooks are under way.
                    type: boolean
                  pod:
                    description: The pod that they run in.
                    type: string
                  beforeDone:
                    description: The beforeRelease hooks that have succeeded.
                    type: array
                    items:
                      type: string
                  afterDone:
                    description: The afterRelease hooks that have succeeded.
                    type: array
                    items:
                      type: string
                  endingSince:
                    description: When the afterRelease hooks became due.
                    type: string
                    format: date-time
              evictions:
                description: The evictions that drainers wait for.
                type: array
                items:
                  type: object
                  required:
                  - pod
                  - uid
                  - since
                  - message
                  properties:
                    pod:
                      description: The pod that a drainer wants to evict.
                      type: string
                    uid:
                      description: Its UID.
                      type: string
                    since:
                      description: When the drainer first asked.
                      type: string
                      format: date-time
                    message:
                      description: What the eviction waits for.
                      type: string
                    preparing:
                      description: Its own gates, hand-over or hooks are under way.
                      type: boolean
              scaling:
                description: The members that join or leave.
                type: array
                items:
                  type: object
                  required:
                  - pod
                  - state
                  - since
                  properties:
                    pod:
                      description: The pod that joins or leaves.
                      type: string
                    state:
                      description: Joining until afterScaleUp has run. Or else Surplus until its turn, Emptying during beforeScaleDown,
                        Prepared when it may be deleted, and Left until afterScaleDown has run. Lost if it went too early.
                      type: string
                      enum:
                      - Joining
                      - Surplus
                      - Emptying
                      - Prepared
                      - Left
                      - Lost
                    since:
                      description: When it began to join or to leave.
                      type: string
                      format: date-time
                    message:
                      description: What it waits for.
                      type: string
                    uid:
                      description: The UID of its latest pod.
                      type: string
                    ip:
                      description: That pod's address, for the hooks that outlast it.
                      type: string
                    revision:
                      description: That pod's revision.
                      type: string
                    shard:
                      description: Its shard.
                      type: string
                    run:
                      description: Names this stage's hook Jobs. Set once its hooks have begun.
                      type: string
                    runSince:
                      description: When they began.
                      type: string
                      format: date-time
                    hooksDone:
                      description: The hooks of this stage that have succeeded.
                      type: array
                      items:
                        type: string
                    peer:
                      description: 'The pod in which a hook with runIn: Peer runs.'
                      type: string
                    unjoined:
                      description: It turned surplus before afterScaleUp had run.
                      type: boolean
                    announced:
                      description: An earlier afterScaleUp for it has not been undone.
                      type: boolean
                    reusesClaim:
                      description: It starts on the claim of a member that has left.
                      type: boolean
                    atFaultSince:
                      description: Since when its own fault has held the rollout.
                      type: string
                      format: date-time
                    stopped:
                      description: Its set is scaled to 0, so nothing is done about it.
                      type: boolean
              rollback:
                description: The latest automatic rollback, until a newer release completes.
                type: object
                required:
                - revisions
                - message
                properties:
                  revisions:
                    description: The digest of the release that failed. It is rolled back only once.
                    type: string
                  message:
                    description: Why it failed.
                    type: string
                  generations:
                    description: Each set to restore, with the only generation that may be overwritten.
                    type: object
                    additionalProperties:
                      type: integer
                      format: int64
                  superseded:
                    description: Another release has begun since.
                    type: boolean
                  templates:
                    description: The digest of that release's templates.
                    type: string
              timeline:
                description: Where the time of the current or last release went, for `rollout timeline`.
                type: object
                required:
                - release
                - startedAt
                properties:
                  release:
                    description: The ID of the release.
                    type: string
                  startedAt:
                    description: When it began.
                    type: string
                    format: date-time
                  endedAt:
                    description: When it ended.
                    type: string
                    format: date-time
                  done:
                    description: 'For each pod that is done: its name, its start, and STAGE:DETAIL=TIME, in milliseconds.'
                    type: array
                    items:
                      type: string
                  open:
                    description: The same for each on its way, then its present stage.
                    type: array
                    items:
                      type: string
                  omitted:
                    description: How many of the quickest are left out of done.
                    type: integer
                    format: int64
                  omittedTime:
                    description: Their milliseconds, by STAGE:DETAIL.
                    type: object
                    additionalProperties:
                      type: integer
                      format: int64
              shard:
                description: The Lease, as namespace/name, of the controller in charge.
                type: string
              conditions:
                description: Ready, Reconciling, Stalled, Configured, Protected, Finalized and CleanedUp.
                type: array
                items:
                  type: object
                  required:
                  - type
                  - status
                  properties:
                    type:
                      description: What the condition is about.
                      type: string
                    status:
                      description: True, False or Unknown.
                      type: string
                    reason:
                      description: Why, in one CamelCase word.
                      type: string
                    message:
                      description: Why, for a person.
                      type: string
                    lastTransitionTime:
                      description: When the status last changed.
                      type: string
                      format: date-time
                    observedGeneration:
                      description: The generation that the condition describes.
                      type: integer
                      format: int64
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
