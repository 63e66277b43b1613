text: a.test
port: 53
big: 10000000
half: 0.5
zero: 0
switch: yes
octal: 010
hex: 0x1f
quoted: "010"
clock: 1:30
empty: ""
none: []
list: [a, 2, true]
map: {b: {c: d}, a: 1}
nested:
  - {name: one, ports: [1, 2], inner: {deep: [[x], {}]}, text: "two\nlines\n"}
  - plain
template: "{{ .Values.text | upper }}"
