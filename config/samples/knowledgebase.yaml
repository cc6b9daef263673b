apiVersion: v1
kind: ConfigMap
metadata:
  name: zoo-notes
data:
  cat.md: |
    # Cat

    ## Feeding

    At this zoo the cat eats sardines. It is fed at seven in the morning. Milk upsets its stomach, so it is given only water.

    ## Enclosure

    The cat lives in the Old Barn, where it keeps mice out of the grain. It sleeps in the hayloft.

    ## Health

    The cat is brushed every Friday. Its teeth are checked twice a year.
  raccoon.md: |
    # Raccoon

    ## Feeding

    At this zoo the raccoon eats crayfish. Keepers hide them under stones in the stream, so that it has to feel for them
    with its paws. Feeding time is at dusk.

    ## Enclosure

    The raccoon lives in the Riverbank House. It can open latches, so each of its gates has a padlock.

    ## Health

    The raccoon is weighed every Tuesday. It is vaccinated against rabies and distemper once a year.
---
apiVersion: unirvqa.io/v1alpha1
kind: KnowledgeBase
metadata:
  name: zoo
spec:
  modelRef: {name: base}
  sources:
    - name: notes
      configMap: {name: zoo-notes}
