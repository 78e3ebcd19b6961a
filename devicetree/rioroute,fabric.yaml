# SPDX-License-Identifier: (MIT OR Apache-2.0)
%YAML 1.2
---
$id: http://devicetree.org/schemas/rioroute,fabric.yaml#
$schema: http://devicetree.org/meta-schemas/base.yaml#

title: The RapidIO fabric of a board

maintainers: []

description:
  Describes switches, endpoints and links as a rioroute fabric file does. No
  kernel driver binds to it. A device, group or flow whose status is not "okay"
  is left out, and so is whatever refers to it.

properties:
  compatible:
    const: rioroute,fabric

  host:
    $ref: /schemas/types.yaml#/definitions/phandle
    description: The endpoint that sends maintenance packets.

  host-port:
    $ref: /schemas/types.yaml#/definitions/uint32
    maximum: 254
    description: The port that they leave by. By default, its lowest linked port.

  standby-hosts:
    $ref: /schemas/types.yaml#/definitions/phandle-array
    description: Other endpoints that may program the fabric.

  id-bits:
    enum: [8, 16]
    default: 8
    description: The width of device IDs.

  link-rate:
    $ref: /schemas/types.yaml#/definitions/string
    description: The lanes and speed of a link, such as "4x 5.0 Gbaud".

  switches:
    type: object
    additionalProperties:
      type: object
      $ref: "#/$defs/device"
      properties:
        model:
          description: A name that `rioroute chips` lists.
        num-ports:
          $ref: /schemas/types.yaml#/definitions/uint32
          maximum: 255
          description: Needed for the generic models.
        shared-tables:
          type: boolean
          description: Route alike from every input port.
      required: [model]
      unevaluatedProperties: false

  endpoints:
    type: object
    additionalProperties:
      type: object
      $ref: "#/$defs/device"
      properties:
        device-id:
          $ref: /schemas/types.yaml#/definitions/uint32
          maximum: 0xfffe
          description: Without it, an ID is chosen.
        model:
          description: Its family of parts, which is tsi721, keystone, qoriq or generic.
        identity:
          $ref: /schemas/types.yaml#/definitions/uint32
          description: The Device Identity CAR to insist on.
        more-ids:
          $ref: /schemas/types.yaml#/definitions/uint32-array
          description: Further IDs, which are routed as its own.
        forwards:
          type: boolean
          description: A KeyStone that passes on packets which are not for it.
        kind:
          $ref: /schemas/types.yaml#/definitions/string
          description: The sort of processor that it is, for placing a program.
        cost:
          $ref: /schemas/types.yaml#/definitions/uint32
          default: 1
          description: What a placement pays for using it.
        self-configured:
          type: boolean
          description: The endpoint sets itself up, and must not be accessed.
      unevaluatedProperties: false

  multicast:
    type: object
    additionalProperties:
      type: object
      properties:
        device-id:
          $ref: /schemas/types.yaml#/definitions/uint32
          maximum: 0xfffe
        from:
          $ref: /schemas/types.yaml#/definitions/phandle-array
        to:
          $ref: /schemas/types.yaml#/definitions/phandle-array
        label:
          description: What the C header calls the group.
        rate:
          $ref: /schemas/types.yaml#/definitions/string
          description: The payload from each sender, such as "2 Gbit/s".
        payload-bytes:
          $ref: /schemas/types.yaml#/definitions/uint32
          minimum: 1
          maximum: 256
          default: 256
        status: true
      required: [device-id, from, to]
      additionalProperties: false

  flows:
    type: object
    additionalProperties:
      type: object
      properties:
        from:
          $ref: /schemas/types.yaml#/definitions/phandle-array
          maxItems: 1
        to:
          $ref: /schemas/types.yaml#/definitions/phandle-array
          maxItems: 1
        load:
          $ref: /schemas/types.yaml#/definitions/uint32
          minimum: 1
          default: 1
        rate:
          $ref: /schemas/types.yaml#/definitions/string
          description: The payload that it carries, such as "6.5 Gbit/s".
        payload-bytes:
          $ref: /schemas/types.yaml#/definitions/uint32
          minimum: 1
          maximum: 256
          default: 256
        status: true
      required: [from, to]
      additionalProperties: false

required: [compatible, host, endpoints]

additionalProperties: false

$defs:
  device:
    properties:
      label:
        description: The device's name. By default, the node's.
      links:
        $ref: /schemas/types.yaml#/definitions/uint32-matrix
        description:
          Links as <PORT &partner PARTNER_PORT>, each at either end or at both.
      link-rate:
        $ref: /schemas/types.yaml#/definitions/string
        description: Replaces the fabric's, for the links in this node.
      shut-ports:
        $ref: /schemas/types.yaml#/definitions/uint32-array
        description: Its ports whose links are shut on purpose.
      optional:
        type: boolean
        description: The slot may be empty.
      component-tag:
        $ref: /schemas/types.yaml#/definitions/uint32
      lp-serial:
        $ref: /schemas/types.yaml#/definitions/uint32
        default: 0x100
        description: The offset of the LP-Serial register block.
      register-map:
        $ref: /schemas/types.yaml#/definitions/uint32
        enum: [1, 2]
      phandle: true
      status: true

examples:
  - |
    rapidio-fabric {
        compatible = "rioroute,fabric";
        host = <&rio_cpu>;

        switches {
            sw0 {
                model = "cps1848";
                links = <0 &rio_cpu 0>, <2 &rio_dsp 0>;
            };
        };

        endpoints {
            rio_cpu: cpu { device-id = <0x00>; };
            rio_dsp: dsp { device-id = <0x10>; };
        };
    };
