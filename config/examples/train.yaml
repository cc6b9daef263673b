# Trains the small base on a claim, and imports the result. docs/training.md has the steps.
# The claim "training" holds questions.jsonl, its photos, and the folder knowledge.
# A pod that is evicted is replaced, and goes on from the last saved step.
apiVersion: batch/v1
kind: Job
metadata:
  name: train-unified
spec:
  backoffLimit: 3
  podReplacementPolicy: Failed # never two pods in one run's folder
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: dataset
          image: &image registry.example.org/unirvqa-trainer:dev
          command: [unirvqa, dataset, /data/questions.jsonl, --knowledge, /data/knowledge, --words, -o, /data/dataset]
          env: &env
            - {name: XDG_CACHE_HOME, value: /data/cache}
            - {name: OMP_NUM_THREADS, value: "2"} # PyTorch counts the node's cores, not the pod's
          resources:
            requests: {cpu: "2", memory: 4Gi}
          securityContext: &restricted
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: &mounts
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      containers:
        - name: train
          image: *image
          args: [unified, /data/dataset, --preset, small, --features, /data/cache/features, -o, /data/run-1]
          env: *env
          resources:
            requests: {cpu: "2", memory: 4Gi}
            # limits: {nvidia.com/gpu: 1}
          securityContext: *restricted
          volumeMounts: *mounts
      volumes:
        - {name: data, persistentVolumeClaim: {claimName: training}}
        - {name: tmp, emptyDir: {}}
