# tests/sharing runs Node programs beside Python ones.
test-python: node
