tests:
  - title: Internal names stay inside
    name: "*.corp.internal"
    never_forwarded_to: public
  - title: The office's resolver gets no other names
    name: "*.example.org"
    never_forwarded_to: private
