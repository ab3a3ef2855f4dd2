openapi: 3.1.0
info:
  title: hazefield
  description: Bayesian space-time maps, forecasts and exceedance probabilities for air quality, as an HTTP service
  version: 0.1.0
paths:
  /healthz:
    get:
      tags:
      - service
      summary: Check that the process is alive
      operationId: get_health
      responses:
        '200':
          description: The process answers
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
  /metrics:
    get:
      tags:
      - service
      summary: Get the metrics, for Prometheus
      description: Data ages cover the networks that the caller may read. The other figures name no network.
      operationId: get_metrics
      responses:
        '200':
          description: OpenMetrics text
          content:
            application/openmetrics-text:
              schema:
                type: string
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
  /readyz:
    get:
      tags:
      - service
      summary: Check that the service can store data
      operationId: get_readiness
      responses:
        '200':
          description: The database takes writes, and the disks have room
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
  /v1/basemap:
    get:
      tags:
      - data
      summary: Get the base map of the web page
      operationId: get_base_map
      responses:
        '200':
          description: As the settings have it
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/BaseMap'
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
  /v1/exceedances:
    get:
      tags:
      - exceedances
      summary: List exceedance jobs, newest first
      operationId: list_exceedances
      parameters:
      - name: network
        in: query
        required: false
        schema:
          type: string
      - name: status
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/JobStatus'
      - name: limit
        in: query
        description: Rows per page.
        required: false
        schema:
          type: integer
          minimum: 0
      - name: after
        in: query
        description: Where the page starts. `next` fills it in.
        required: false
        schema:
          type: string
      - name: format
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/Format'
      responses:
        '200':
          description: The jobs, without their results
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Table_Job'
            text/csv:
              schema:
                type: string
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
    post:
      tags:
      - exceedances
      summary: Find the probabilities of exceeding a threshold or a standard, by joint simulation
      operationId: create_exceedance
      parameters:
      - name: Idempotency-Key
        in: header
        description: |-
          Makes a retry safe. For 24 hours, the same caller, key, route and body get the same 202 and make no further job.
          With another route or body the key gets a 422.
        required: false
        schema:
          type: string
          maxLength: 255
          minLength: 1
          pattern: ^[!-~]+$
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ExceedanceRequest'
        required: true
      responses:
        '202':
          description: The job is queued
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Accepted'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key:
        - compute
  /v1/exceedances/{id}:
    get:
      tags:
      - exceedances
      summary: Get an exceedance job's status, and its result once it has succeeded
      operationId: get_exceedance
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: The job
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Exceedance'
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
    delete:
      tags:
      - exceedances
      summary: Cancel an exceedance job, or remove one that has ended
      operationId: delete_exceedance
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: The job is cancelled
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '204':
          description: The job is removed
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key:
        - compute
  /v1/exceedances/{id}/map:
    get:
      tags:
      - exceedances
      summary: Get the grids of one step or one period, counted from the job's realisations
      operationId: get_exceedance_map
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: date
        in: query
        description: One day, for a daily fit.
        required: false
        schema:
          type: string
      - name: time
        in: query
        description: One hour, for an hourly fit.
        required: false
        schema:
          type: string
      - name: period
        in: query
        description: 'Instead of one step: `all`, which is the default, or a period that `by` made, such as `2014-04`.'
        required: false
        schema:
          type: string
      - name: format
        in: query
        required: false
        schema:
          type: string
          enum:
          - json
          - csv
          - geojson
          - geotiff
          - png
      - name: layer
        in: query
        description: The only layer of a file. PNG and contours default to the first.
        required: false
        schema:
          type: string
      - name: geometry
        in: query
        required: false
        schema:
          type: string
          description: What the features of `format=geojson` are.
          enum:
          - cells
          - contours
      - name: breaks
        in: query
        description: Where contours lie, such as `0.1,0.5,0.9`. The default is round numbers.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: Grids in JSON, or a file that honours `Range`
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ExceedanceMap'
            text/csv:
              schema:
                type: string
            application/geo+json:
              schema:
                type: object
            image/tiff: {}
            image/png: {}
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
  /v1/exceedances/{id}/zones:
    get:
      tags:
      - exceedances
      summary: Get the job's zones with their figures, as GeoJSON
      description: It needs a key, even on a public network. The figures have flat names, such as `at_least_area_km2_mean`.
      operationId: get_exceedance_zones
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: format
        in: query
        required: false
        schema:
          type: string
          enum:
          - geojson
      - name: period
        in: query
        description: '`all`, which is the default, or a period that `by` made, such as `2014-04`.'
        required: false
        schema:
          type: string
      responses:
        '200':
          description: A feature per zone
          content:
            application/geo+json:
              schema:
                type: object
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key:
        - read
  /v1/fits:
    get:
      tags:
      - fits
      summary: List fits, newest first
      operationId: list_fits
      parameters:
      - name: network
        in: query
        required: false
        schema:
          type: string
      - name: status
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/JobStatus'
      - name: limit
        in: query
        description: Rows per page.
        required: false
        schema:
          type: integer
          minimum: 0
      - name: after
        in: query
        description: Where the page starts. `next` fills it in.
        required: false
        schema:
          type: string
      - name: format
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/Format'
      responses:
        '200':
          description: The fits that the caller may read, with only `converged` of their results
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Table_ListedFit'
            text/csv:
              schema:
                type: string
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
    post:
      tags:
      - fits
      summary: Fit a model
      description: The readings, stations and covariates are copied now, so later uploads never change the fit.
      operationId: create_fit
      parameters:
      - name: Idempotency-Key
        in: header
        description: |-
          Makes a retry safe. For 24 hours, the same caller, key, route and body get the same 202 and make no further job.
          With another route or body the key gets a 422.
        required: false
        schema:
          type: string
          maxLength: 255
          minLength: 1
          pattern: ^[!-~]+$
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/FitRequest'
        required: true
      responses:
        '202':
          description: The fit is queued
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Accepted'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key:
        - compute
  /v1/fits/{id}:
    get:
      tags:
      - fits
      summary: Get a fit's status, and its result once it has succeeded
      operationId: get_fit
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: The fit
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Fit'
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
    delete:
      tags:
      - fits
      summary: Cancel a fit, or remove one that has ended
      operationId: delete_fit
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: The fit is cancelled
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '204':
          description: The fit is removed
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key:
        - compute
  /v1/fits/{id}/draws:
    get:
      tags:
      - fits
      summary: Get the posterior draws of a fit's free parameters
      description: Warm-up is left out. The table is never paged.
      operationId: get_draws
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: format
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/Format'
      responses:
        '200':
          description: A row per draw
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FitTable_Draw'
            text/csv:
              schema:
                type: string
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
  /v1/fits/{id}/exposures:
    post:
      tags:
      - fits
      summary: Estimate mean exposures at addresses over date ranges
      description: Rows that share an id are a residential history. A key is needed even on a public network.
      operationId: estimate_exposures
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: by
        in: query
        description: '`id` gives a row for each id''s whole history, instead of one for each row of the request.'
        required: false
        schema:
          type: string
          enum:
          - row
          - id
      - name: level
        in: query
        description: The probability between `lower` and `upper`. The default is 0.95.
        required: false
        schema:
          type: number
          format: double
      - name: target
        in: query
        description: The default is `true`.
        required: false
        schema:
          type: string
          description: What is predicted.
          enum:
          - reading
          - 'true'
      - name: covariates
        in: query
        required: false
        schema:
          type: string
          description: What to do where a covariate is unknown at a target.
          enum:
          - require
          - interpolate
      - name: realisations
        in: query
        description: How many realisations the statistics rest on. The default is 256, and it is never less than `draws`.
        required: false
        schema:
          type: integer
          minimum: 0
      - name: draws
        in: query
        description: Adds this many joint draws to each row. Draw k is coherent across all rows.
        required: false
        schema:
          type: integer
          minimum: 0
      - name: seed
        in: query
        description: The default is 0.
        required: false
        schema:
          type: integer
          format: int64
          minimum: 0
      - name: format
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/Format'
      - name: date_order
        in: query
        description: How to read the body's dates, as for an upload. So too `decimal`, `encoding` and `columns`.
        required: false
        schema:
          type: string
          description: Whether `01/02/2024` has the day or the month first.
          enum:
          - dmy
          - mdy
      - name: decimal
        in: query
        required: false
        schema:
          type: string
          enum:
          - point
          - comma
      - name: encoding
        in: query
        required: false
        schema:
          type: string
      - name: sheet
        in: query
        description: The sheet to read, for a workbook in which several hold data.
        required: false
        schema:
          type: string
      - name: columns
        in: query
        required: false
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              type: array
              items:
                $ref: '#/components/schemas/Address'
          text/csv:
            schema:
              type: string
        required: true
      responses:
        '200':
          description: A row for each row or id of the request, in the same order
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FitTable_Exposure'
            text/csv:
              schema:
                type: string
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key:
        - compute
  /v1/fits/{id}/forecast:
    get:
      tags:
      - fits
      summary: Forecast the days or hours after the data
      operationId: get_forecast
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: horizon
        in: query
        description: How many days or hours to forecast. The default is 1.
        required: false
        schema:
          type: integer
          format: int64
      - name: from
        in: query
        description: 'The first of them: a date, a time or `now`. The default is the step after the data.'
        required: false
        schema:
          type: string
      - name: station
        in: query
        description: Without it, or `lon` and `lat`, every station is forecast.
        required: false
        schema:
          type: string
      - name: lon
        in: query
        required: false
        schema:
          type: number
          format: double
      - name: lat
        in: query
        required: false
        schema:
          type: number
          format: double
      - name: threshold
        in: query
        description: Adds `p_exceed`, the probability of a value above this.
        required: false
        schema:
          type: number
          format: double
      - name: index
        in: query
        description: Adds the probability of each category of this index, such as `p_good`. `/v1/indices` lists them.
        required: false
        schema:
          type: string
      - name: level
        in: query
        description: The probability between `lower` and `upper`. The default is 0.95.
        required: false
        schema:
          type: number
          format: double
      - name: target
        in: query
        required: false
        schema:
          type: string
          description: What is predicted.
          enum:
          - reading
          - 'true'
      - name: covariates
        in: query
        required: false
        schema:
          type: string
          description: What to do where a covariate is unknown at a target.
          enum:
          - require
          - interpolate
      - name: format
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/Format'
      responses:
        '200':
          description: Place by place, a row for each step
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FitTable_Prediction'
            text/csv:
              schema:
                type: string
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
  /v1/fits/{id}/map:
    get:
      tags:
      - fits
      summary: Get the posterior map of one date or hour
      description: Values are in the pollutant's unit, and include the uncertainty of the model's parameters.
      operationId: get_map
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: date
        in: query
        description: The day, for a daily fit. One after the data gives a forecast.
        required: false
        schema:
          type: string
      - name: time
        in: query
        description: The hour, for an hourly fit. Without an offset it is on the network's clock.
        required: false
        schema:
          type: string
      - name: bbox
        in: query
        description: '`west,south,east,north` in degrees. The default covers the stations.'
        required: false
        schema:
          type: string
      - name: nx
        in: query
        description: Cells from west to east.
        required: false
        schema:
          type: integer
          minimum: 0
      - name: ny
        in: query
        description: Cells from south to north.
        required: false
        schema:
          type: integer
          minimum: 0
      - name: resolution_km
        in: query
        description: The side of a cell, instead of `nx` and `ny`.
        required: false
        schema:
          type: number
          format: double
      - name: threshold
        in: query
        description: Adds `p_exceed`, the probability of a value above this.
        required: false
        schema:
          type: number
          format: double
      - name: index
        in: query
        description: Adds the probability of each category of this index, such as `p_good`. `/v1/indices` lists them.
        required: false
        schema:
          type: string
      - name: level
        in: query
        description: The probability between `lower` and `upper`. The default is 0.95.
        required: false
        schema:
          type: number
          format: double
      - name: target
        in: query
        required: false
        schema:
          type: string
          description: What is predicted.
          enum:
          - reading
          - 'true'
      - name: covariates
        in: query
        required: false
        schema:
          type: string
          description: What to do where a covariate is unknown at a target.
          enum:
          - require
          - interpolate
      - name: format
        in: query
        required: false
        schema:
          type: string
          enum:
          - json
          - csv
          - geojson
          - geotiff
          - png
      - name: layer
        in: query
        description: The only layer of a file. PNG and contours default to the first.
        required: false
        schema:
          type: string
      - name: geometry
        in: query
        required: false
        schema:
          type: string
          description: What the features of `format=geojson` are.
          enum:
          - cells
          - contours
      - name: breaks
        in: query
        description: Where contours lie, such as `20,35,50`. The default is round numbers.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: Grids in JSON, or a file that honours `Range`
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Map'
            text/csv:
              schema:
                type: string
            application/geo+json:
              schema:
                type: object
            image/tiff: {}
            image/png: {}
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
    post:
      tags:
      - fits
      summary: Get a map clipped to a boundary
      description: |-
        The body is GeoJSON with polygons, in WGS84 degrees. Cells whose centres lie outside them are null, and are not computed.
        The default `bbox` is the boundary's.
      operationId: clip_map
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: date
        in: query
        description: The day, for a daily fit. One after the data gives a forecast.
        required: false
        schema:
          type: string
      - name: time
        in: query
        description: The hour, for an hourly fit. Without an offset it is on the network's clock.
        required: false
        schema:
          type: string
      - name: bbox
        in: query
        description: '`west,south,east,north` in degrees. The default covers the stations.'
        required: false
        schema:
          type: string
      - name: nx
        in: query
        description: Cells from west to east.
        required: false
        schema:
          type: integer
          minimum: 0
      - name: ny
        in: query
        description: Cells from south to north.
        required: false
        schema:
          type: integer
          minimum: 0
      - name: resolution_km
        in: query
        description: The side of a cell, instead of `nx` and `ny`.
        required: false
        schema:
          type: number
          format: double
      - name: threshold
        in: query
        description: Adds `p_exceed`, the probability of a value above this.
        required: false
        schema:
          type: number
          format: double
      - name: index
        in: query
        description: Adds the probability of each category of this index, such as `p_good`. `/v1/indices` lists them.
        required: false
        schema:
          type: string
      - name: level
        in: query
        description: The probability between `lower` and `upper`. The default is 0.95.
        required: false
        schema:
          type: number
          format: double
      - name: target
        in: query
        required: false
        schema:
          type: string
          description: What is predicted.
          enum:
          - reading
          - 'true'
      - name: covariates
        in: query
        required: false
        schema:
          type: string
          description: What to do where a covariate is unknown at a target.
          enum:
          - require
          - interpolate
      - name: format
        in: query
        required: false
        schema:
          type: string
          enum:
          - json
          - csv
          - geojson
          - geotiff
          - png
      - name: layer
        in: query
        description: The only layer of a file. PNG and contours default to the first.
        required: false
        schema:
          type: string
      - name: geometry
        in: query
        required: false
        schema:
          type: string
          description: What the features of `format=geojson` are.
          enum:
          - cells
          - contours
      - name: breaks
        in: query
        description: Where contours lie, such as `20,35,50`. The default is round numbers.
        required: false
        schema:
          type: string
      requestBody:
        content:
          application/geo+json:
            schema:
              type: object
        required: true
      responses:
        '200':
          description: Grids in JSON, or a file that honours `Range`
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Map'
            text/csv:
              schema:
                type: string
            application/geo+json:
              schema:
                type: object
            image/tiff: {}
            image/png: {}
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
  /v1/fits/{id}/predict:
    post:
      tags:
      - fits
      summary: Predict at given places and times
      description: A station's own terms are used only where a row names the station. A bare position is always a new site.
      operationId: predict_rows
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: threshold
        in: query
        description: Adds `p_exceed`, the probability of a value above this.
        required: false
        schema:
          type: number
          format: double
      - name: index
        in: query
        description: Adds the probability of each category of this index, such as `p_good`. `/v1/indices` lists them.
        required: false
        schema:
          type: string
      - name: level
        in: query
        description: The probability between `lower` and `upper`. The default is 0.95.
        required: false
        schema:
          type: number
          format: double
      - name: target
        in: query
        required: false
        schema:
          type: string
          description: What is predicted.
          enum:
          - reading
          - 'true'
      - name: covariates
        in: query
        required: false
        schema:
          type: string
          description: What to do where a covariate is unknown at a target.
          enum:
          - require
          - interpolate
      - name: draws
        in: query
        description: Adds this many joint realisations to each row. Realisation k is coherent across all rows.
        required: false
        schema:
          type: integer
          minimum: 0
      - name: seed
        in: query
        description: Seeds the draws. The default is 0.
        required: false
        schema:
          type: integer
          format: int64
          minimum: 0
      - name: format
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/Format'
      - name: date_order
        in: query
        description: How to read the body's dates, as for an upload. So too `decimal`, `encoding` and `columns`.
        required: false
        schema:
          type: string
          description: Whether `01/02/2024` has the day or the month first.
          enum:
          - dmy
          - mdy
      - name: decimal
        in: query
        required: false
        schema:
          type: string
          enum:
          - point
          - comma
      - name: encoding
        in: query
        required: false
        schema:
          type: string
      - name: sheet
        in: query
        description: The sheet to read, for a workbook in which several hold data.
        required: false
        schema:
          type: string
      - name: columns
        in: query
        required: false
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              type: array
              items:
                $ref: '#/components/schemas/PredictionTarget'
          text/csv:
            schema:
              type: string
        required: true
      responses:
        '200':
          description: A row for each row of the request, in the same order
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FitTable_Prediction'
            text/csv:
              schema:
                type: string
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
  /v1/fits/{id}/realisations/{number}:
    get:
      tags:
      - fits
      summary: Get one joint realisation on a grid over a period
      description: |-
        The same number, seed, grid and period give the same values. JSON adds summary statistics beside those of the readings
        and of the predictive mean.
      operationId: get_realisation
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: number
        in: path
        description: From 1
        required: true
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: from
        in: query
        description: The first day or hour.
        required: true
        schema:
          type: string
      - name: to
        in: query
        description: The last day or hour. The default is `from`.
        required: false
        schema:
          type: string
      - name: bbox
        in: query
        description: '`west,south,east,north` in degrees. It, `nx`, `ny` and `resolution_km` are as for a map.'
        required: false
        schema:
          type: string
      - name: nx
        in: query
        required: false
        schema:
          type: integer
          minimum: 0
      - name: ny
        in: query
        required: false
        schema:
          type: integer
          minimum: 0
      - name: resolution_km
        in: query
        required: false
        schema:
          type: number
          format: double
      - name: seed
        in: query
        description: The default is 0.
        required: false
        schema:
          type: integer
          format: int64
          minimum: 0
      - name: target
        in: query
        required: false
        schema:
          type: string
          description: What is predicted.
          enum:
          - reading
          - 'true'
      - name: covariates
        in: query
        required: false
        schema:
          type: string
          description: What to do where a covariate is unknown at a target.
          enum:
          - require
          - interpolate
      - name: format
        in: query
        required: false
        schema:
          type: string
          enum:
          - json
          - csv
          - geojson
          - geotiff
          - png
      - name: layer
        in: query
        description: The only layer of a file. PNG and contours default to the first.
        required: false
        schema:
          type: string
      - name: geometry
        in: query
        required: false
        schema:
          type: string
          description: What the features of `format=geojson` are.
          enum:
          - cells
          - contours
      - name: breaks
        in: query
        description: Where contours lie, such as `20,35,50`. The default is round numbers.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: Grids in JSON, or a file that honours `Range`
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Realisation'
            text/csv:
              schema:
                type: string
            application/geo+json:
              schema:
                type: object
            image/tiff: {}
            image/png: {}
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
  /v1/fits/{id}/tilejson:
    get:
      tags:
      - fits
      summary: Describe the tiles as TileJSON
      description: The tiles' URL is built from the request's `Host` and `X-Forwarded-Proto`.
      operationId: get_tilejson
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: date
        in: query
        description: The day, for a daily fit. The default is the last one of the data.
        required: false
        schema:
          type: string
      - name: time
        in: query
        description: The hour, for an hourly fit.
        required: false
        schema:
          type: string
      - name: layer
        in: query
        description: The default is `mean`. `p_exceed` needs `threshold`. `category` needs `index`, and shows the median's category.
        required: false
        schema:
          type: string
          enum:
          - mean
          - sd
          - median
          - lower
          - upper
          - p_exceed
          - category
      - name: threshold
        in: query
        required: false
        schema:
          type: number
          format: double
      - name: index
        in: query
        description: An index that `/v1/indices` lists.
        required: false
        schema:
          type: string
      - name: level
        in: query
        description: The probability between `lower` and `upper`. The default is 0.95.
        required: false
        schema:
          type: number
          format: double
      - name: min
        in: query
        description: The low end of the colour scale. The default comes from the fit's readings.
        required: false
        schema:
          type: number
          format: double
      - name: max
        in: query
        description: The high end of the colour scale.
        required: false
        schema:
          type: number
          format: double
      - name: bbox
        in: query
        description: The domain, as `west,south,east,north`. The default covers the stations.
        required: false
        schema:
          type: string
      - name: target
        in: query
        required: false
        schema:
          type: string
          description: What is predicted.
          enum:
          - reading
          - 'true'
      - name: covariates
        in: query
        required: false
        schema:
          type: string
          description: What to do where a covariate is unknown at a target.
          enum:
          - require
          - interpolate
      responses:
        '200':
          description: The tiles' URL, domain and legend
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TileJson'
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
  /v1/fits/{id}/tiles/{z}/{x}/{y}:
    get:
      tags:
      - fits
      summary: Get a web-map tile
      description: Tiles are 256 pixels wide, in Web Mercator, and transparent outside the domain.
      operationId: get_tile
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: z
        in: path
        description: The zoom, from 0 to 22.
        required: true
        schema:
          type: integer
          format: int64
      - name: x
        in: path
        description: The column, from 180° west.
        required: true
        schema:
          type: integer
          format: int64
      - name: y
        in: path
        description: The row, from the north, followed by `.png`.
        required: true
        schema:
          type: string
          pattern: ^[0-9]+\.png$
        example: 10.png
      - name: date
        in: query
        description: The day, for a daily fit. The default is the last one of the data.
        required: false
        schema:
          type: string
      - name: time
        in: query
        description: The hour, for an hourly fit.
        required: false
        schema:
          type: string
      - name: layer
        in: query
        description: The default is `mean`. `p_exceed` needs `threshold`. `category` needs `index`, and shows the median's category.
        required: false
        schema:
          type: string
          enum:
          - mean
          - sd
          - median
          - lower
          - upper
          - p_exceed
          - category
      - name: threshold
        in: query
        required: false
        schema:
          type: number
          format: double
      - name: index
        in: query
        description: An index that `/v1/indices` lists.
        required: false
        schema:
          type: string
      - name: level
        in: query
        description: The probability between `lower` and `upper`. The default is 0.95.
        required: false
        schema:
          type: number
          format: double
      - name: min
        in: query
        description: The low end of the colour scale. The default comes from the fit's readings.
        required: false
        schema:
          type: number
          format: double
      - name: max
        in: query
        description: The high end of the colour scale.
        required: false
        schema:
          type: number
          format: double
      - name: bbox
        in: query
        description: The domain, as `west,south,east,north`. The default covers the stations.
        required: false
        schema:
          type: string
      - name: target
        in: query
        required: false
        schema:
          type: string
          description: What is predicted.
          enum:
          - reading
          - 'true'
      - name: covariates
        in: query
        required: false
        schema:
          type: string
          description: What to do where a covariate is unknown at a target.
          enum:
          - require
          - interpolate
      responses:
        '200':
          description: The tile
          content:
            image/png: {}
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
  /v1/indices:
    get:
      tags:
      - data
      summary: List the indices, with their bands, categories and colours
      operationId: list_indices
      responses:
        '200':
          description: By name
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Table_NamedIndex'
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
  /v1/keys:
    get:
      tags:
      - keys
      summary: List keys, without their secrets
      operationId: list_keys
      responses:
        '200':
          description: The keys that reach no further than the caller's, oldest first
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Table_KeyRecord'
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key:
        - admin
    post:
      tags:
      - keys
      summary: Make a key
      description: It can reach no network that the caller's key cannot, and cannot outlast it.
      operationId: create_key
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/KeyRequest'
        required: true
      responses:
        '201':
          description: The key, shown this once
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/NewKey'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key:
        - admin
  /v1/keys/{id}:
    delete:
      tags:
      - keys
      summary: Revoke a key
      description: Keys that were made with it stay valid.
      operationId: revoke_key
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '204':
          description: Revoked
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key:
        - admin
  /v1/live:
    get:
      tags:
      - live
      summary: List live models
      operationId: list_live
      responses:
        '200':
          description: Those that the caller may read, by name
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Table_LiveSummary'
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
  /v1/live/{name}:
    get:
      tags:
      - live
      summary: Show a live model's fit, its refits and the age of its data
      operationId: get_live
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      responses:
        '200':
          description: The live model
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/LiveDetails'
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
    put:
      tags:
      - live
      summary: Create or redefine a live model
      description: A fit is queued at once. The one in service, if any, stays there until it is replaced.
      operationId: put_live
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/LiveRequest'
        required: true
      responses:
        '200':
          description: Redefined
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/LiveDetails'
        '201':
          description: Created
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/LiveDetails'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key:
        - compute
    delete:
      tags:
      - live
      summary: Delete a live model with its fits
      operationId: delete_live
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      responses:
        '204':
          description: Deleted
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key:
        - compute
  /v1/live/{name}/exposures:
    post:
      tags:
      - live
      summary: Estimate mean exposures at addresses over date ranges
      description: Rows that share an id are a residential history. A key is needed even on a public network.
      operationId: estimate_exposures_live
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      - name: by
        in: query
        description: '`id` gives a row for each id''s whole history, instead of one for each row of the request.'
        required: false
        schema:
          type: string
          enum:
          - row
          - id
      - name: level
        in: query
        description: The probability between `lower` and `upper`. The default is 0.95.
        required: false
        schema:
          type: number
          format: double
      - name: target
        in: query
        description: The default is `true`.
        required: false
        schema:
          type: string
          description: What is predicted.
          enum:
          - reading
          - 'true'
      - name: covariates
        in: query
        required: false
        schema:
          type: string
          description: What to do where a covariate is unknown at a target.
          enum:
          - require
          - interpolate
      - name: realisations
        in: query
        description: How many realisations the statistics rest on. The default is 256, and it is never less than `draws`.
        required: false
        schema:
          type: integer
          minimum: 0
      - name: draws
        in: query
        description: Adds this many joint draws to each row. Draw k is coherent across all rows.
        required: false
        schema:
          type: integer
          minimum: 0
      - name: seed
        in: query
        description: The default is 0.
        required: false
        schema:
          type: integer
          format: int64
          minimum: 0
      - name: format
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/Format'
      - name: date_order
        in: query
        description: How to read the body's dates, as for an upload. So too `decimal`, `encoding` and `columns`.
        required: false
        schema:
          type: string
          description: Whether `01/02/2024` has the day or the month first.
          enum:
          - dmy
          - mdy
      - name: decimal
        in: query
        required: false
        schema:
          type: string
          enum:
          - point
          - comma
      - name: encoding
        in: query
        required: false
        schema:
          type: string
      - name: sheet
        in: query
        description: The sheet to read, for a workbook in which several hold data.
        required: false
        schema:
          type: string
      - name: columns
        in: query
        required: false
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              type: array
              items:
                $ref: '#/components/schemas/Address'
          text/csv:
            schema:
              type: string
        required: true
      responses:
        '200':
          description: A row for each row or id of the request, in the same order
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FitTable_Exposure'
            text/csv:
              schema:
                type: string
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key:
        - compute
  /v1/live/{name}/forecast:
    get:
      tags:
      - live
      summary: Forecast the days or hours after the data
      operationId: get_forecast_live
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      - name: horizon
        in: query
        description: How many days or hours to forecast. The default is 1.
        required: false
        schema:
          type: integer
          format: int64
      - name: from
        in: query
        description: 'The first of them: a date, a time or `now`. The default is the step after the data.'
        required: false
        schema:
          type: string
      - name: station
        in: query
        description: Without it, or `lon` and `lat`, every station is forecast.
        required: false
        schema:
          type: string
      - name: lon
        in: query
        required: false
        schema:
          type: number
          format: double
      - name: lat
        in: query
        required: false
        schema:
          type: number
          format: double
      - name: threshold
        in: query
        description: Adds `p_exceed`, the probability of a value above this.
        required: false
        schema:
          type: number
          format: double
      - name: index
        in: query
        description: Adds the probability of each category of this index, such as `p_good`. `/v1/indices` lists them.
        required: false
        schema:
          type: string
      - name: level
        in: query
        description: The probability between `lower` and `upper`. The default is 0.95.
        required: false
        schema:
          type: number
          format: double
      - name: target
        in: query
        required: false
        schema:
          type: string
          description: What is predicted.
          enum:
          - reading
          - 'true'
      - name: covariates
        in: query
        required: false
        schema:
          type: string
          description: What to do where a covariate is unknown at a target.
          enum:
          - require
          - interpolate
      - name: format
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/Format'
      responses:
        '200':
          description: Place by place, a row for each step
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FitTable_Prediction'
            text/csv:
              schema:
                type: string
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
  /v1/live/{name}/map:
    get:
      tags:
      - live
      summary: Get the posterior map of one date or hour
      description: Values are in the pollutant's unit, and include the uncertainty of the model's parameters.
      operationId: get_map_live
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      - name: date
        in: query
        description: The day, for a daily fit. One after the data gives a forecast.
        required: false
        schema:
          type: string
      - name: time
        in: query
        description: The hour, for an hourly fit. Without an offset it is on the network's clock.
        required: false
        schema:
          type: string
      - name: bbox
        in: query
        description: '`west,south,east,north` in degrees. The default covers the stations.'
        required: false
        schema:
          type: string
      - name: nx
        in: query
        description: Cells from west to east.
        required: false
        schema:
          type: integer
          minimum: 0
      - name: ny
        in: query
        description: Cells from south to north.
        required: false
        schema:
          type: integer
          minimum: 0
      - name: resolution_km
        in: query
        description: The side of a cell, instead of `nx` and `ny`.
        required: false
        schema:
          type: number
          format: double
      - name: threshold
        in: query
        description: Adds `p_exceed`, the probability of a value above this.
        required: false
        schema:
          type: number
          format: double
      - name: index
        in: query
        description: Adds the probability of each category of this index, such as `p_good`. `/v1/indices` lists them.
        required: false
        schema:
          type: string
      - name: level
        in: query
        description: The probability between `lower` and `upper`. The default is 0.95.
        required: false
        schema:
          type: number
          format: double
      - name: target
        in: query
        required: false
        schema:
          type: string
          description: What is predicted.
          enum:
          - reading
          - 'true'
      - name: covariates
        in: query
        required: false
        schema:
          type: string
          description: What to do where a covariate is unknown at a target.
          enum:
          - require
          - interpolate
      - name: format
        in: query
        required: false
        schema:
          type: string
          enum:
          - json
          - csv
          - geojson
          - geotiff
          - png
      - name: layer
        in: query
        description: The only layer of a file. PNG and contours default to the first.
        required: false
        schema:
          type: string
      - name: geometry
        in: query
        required: false
        schema:
          type: string
          description: What the features of `format=geojson` are.
          enum:
          - cells
          - contours
      - name: breaks
        in: query
        description: Where contours lie, such as `20,35,50`. The default is round numbers.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: Grids in JSON, or a file that honours `Range`
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Map'
            text/csv:
              schema:
                type: string
            application/geo+json:
              schema:
                type: object
            image/tiff: {}
            image/png: {}
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
    post:
      tags:
      - live
      summary: Get a map clipped to a boundary
      description: |-
        The body is GeoJSON with polygons, in WGS84 degrees. Cells whose centres lie outside them are null, and are not computed.
        The default `bbox` is the boundary's.
      operationId: clip_map_live
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      - name: date
        in: query
        description: The day, for a daily fit. One after the data gives a forecast.
        required: false
        schema:
          type: string
      - name: time
        in: query
        description: The hour, for an hourly fit. Without an offset it is on the network's clock.
        required: false
        schema:
          type: string
      - name: bbox
        in: query
        description: '`west,south,east,north` in degrees. The default covers the stations.'
        required: false
        schema:
          type: string
      - name: nx
        in: query
        description: Cells from west to east.
        required: false
        schema:
          type: integer
          minimum: 0
      - name: ny
        in: query
        description: Cells from south to north.
        required: false
        schema:
          type: integer
          minimum: 0
      - name: resolution_km
        in: query
        description: The side of a cell, instead of `nx` and `ny`.
        required: false
        schema:
          type: number
          format: double
      - name: threshold
        in: query
        description: Adds `p_exceed`, the probability of a value above this.
        required: false
        schema:
          type: number
          format: double
      - name: index
        in: query
        description: Adds the probability of each category of this index, such as `p_good`. `/v1/indices` lists them.
        required: false
        schema:
          type: string
      - name: level
        in: query
        description: The probability between `lower` and `upper`. The default is 0.95.
        required: false
        schema:
          type: number
          format: double
      - name: target
        in: query
        required: false
        schema:
          type: string
          description: What is predicted.
          enum:
          - reading
          - 'true'
      - name: covariates
        in: query
        required: false
        schema:
          type: string
          description: What to do where a covariate is unknown at a target.
          enum:
          - require
          - interpolate
      - name: format
        in: query
        required: false
        schema:
          type: string
          enum:
          - json
          - csv
          - geojson
          - geotiff
          - png
      - name: layer
        in: query
        description: The only layer of a file. PNG and contours default to the first.
        required: false
        schema:
          type: string
      - name: geometry
        in: query
        required: false
        schema:
          type: string
          description: What the features of `format=geojson` are.
          enum:
          - cells
          - contours
      - name: breaks
        in: query
        description: Where contours lie, such as `20,35,50`. The default is round numbers.
        required: false
        schema:
          type: string
      requestBody:
        content:
          application/geo+json:
            schema:
              type: object
        required: true
      responses:
        '200':
          description: Grids in JSON, or a file that honours `Range`
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Map'
            text/csv:
              schema:
                type: string
            application/geo+json:
              schema:
                type: object
            image/tiff: {}
            image/png: {}
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
  /v1/live/{name}/predict:
    post:
      tags:
      - live
      summary: Predict at given places and times
      description: A station's own terms are used only where a row names the station. A bare position is always a new site.
      operationId: predict_rows_live
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      - name: threshold
        in: query
        description: Adds `p_exceed`, the probability of a value above this.
        required: false
        schema:
          type: number
          format: double
      - name: index
        in: query
        description: Adds the probability of each category of this index, such as `p_good`. `/v1/indices` lists them.
        required: false
        schema:
          type: string
      - name: level
        in: query
        description: The probability between `lower` and `upper`. The default is 0.95.
        required: false
        schema:
          type: number
          format: double
      - name: target
        in: query
        required: false
        schema:
          type: string
          description: What is predicted.
          enum:
          - reading
          - 'true'
      - name: covariates
        in: query
        required: false
        schema:
          type: string
          description: What to do where a covariate is unknown at a target.
          enum:
          - require
          - interpolate
      - name: draws
        in: query
        description: Adds this many joint realisations to each row. Realisation k is coherent across all rows.
        required: false
        schema:
          type: integer
          minimum: 0
      - name: seed
        in: query
        description: Seeds the draws. The default is 0.
        required: false
        schema:
          type: integer
          format: int64
          minimum: 0
      - name: format
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/Format'
      - name: date_order
        in: query
        description: How to read the body's dates, as for an upload. So too `decimal`, `encoding` and `columns`.
        required: false
        schema:
          type: string
          description: Whether `01/02/2024` has the day or the month first.
          enum:
          - dmy
          - mdy
      - name: decimal
        in: query
        required: false
        schema:
          type: string
          enum:
          - point
          - comma
      - name: encoding
        in: query
        required: false
        schema:
          type: string
      - name: sheet
        in: query
        description: The sheet to read, for a workbook in which several hold data.
        required: false
        schema:
          type: string
      - name: columns
        in: query
        required: false
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              type: array
              items:
                $ref: '#/components/schemas/PredictionTarget'
          text/csv:
            schema:
              type: string
        required: true
      responses:
        '200':
          description: A row for each row of the request, in the same order
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FitTable_Prediction'
            text/csv:
              schema:
                type: string
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
  /v1/live/{name}/realisations/{number}:
    get:
      tags:
      - live
      summary: Get one joint realisation on a grid over a period
      description: |-
        The same number, seed, grid and period give the same values. JSON adds summary statistics beside those of the readings
        and of the predictive mean.
      operationId: get_realisation_live
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      - name: number
        in: path
        description: From 1
        required: true
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: from
        in: query
        description: The first day or hour.
        required: true
        schema:
          type: string
      - name: to
        in: query
        description: The last day or hour. The default is `from`.
        required: false
        schema:
          type: string
      - name: bbox
        in: query
        description: '`west,south,east,north` in degrees. It, `nx`, `ny` and `resolution_km` are as for a map.'
        required: false
        schema:
          type: string
      - name: nx
        in: query
        required: false
        schema:
          type: integer
          minimum: 0
      - name: ny
        in: query
        required: false
        schema:
          type: integer
          minimum: 0
      - name: resolution_km
        in: query
        required: false
        schema:
          type: number
          format: double
      - name: seed
        in: query
        description: The default is 0.
        required: false
        schema:
          type: integer
          format: int64
          minimum: 0
      - name: target
        in: query
        required: false
        schema:
          type: string
          description: What is predicted.
          enum:
          - reading
          - 'true'
      - name: covariates
        in: query
        required: false
        schema:
          type: string
          description: What to do where a covariate is unknown at a target.
          enum:
          - require
          - interpolate
      - name: format
        in: query
        required: false
        schema:
          type: string
          enum:
          - json
          - csv
          - geojson
          - geotiff
          - png
      - name: layer
        in: query
        description: The only layer of a file. PNG and contours default to the first.
        required: false
        schema:
          type: string
      - name: geometry
        in: query
        required: false
        schema:
          type: string
          description: What the features of `format=geojson` are.
          enum:
          - cells
          - contours
      - name: breaks
        in: query
        description: Where contours lie, such as `20,35,50`. The default is round numbers.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: Grids in JSON, or a file that honours `Range`
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Realisation'
            text/csv:
              schema:
                type: string
            application/geo+json:
              schema:
                type: object
            image/tiff: {}
            image/png: {}
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
  /v1/live/{name}/tilejson:
    get:
      tags:
      - live
      summary: Describe the tiles as TileJSON
      description: The tiles' URL is built from the request's `Host` and `X-Forwarded-Proto`.
      operationId: get_tilejson_live
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      - name: date
        in: query
        description: The day, for a daily fit. The default is the last one of the data.
        required: false
        schema:
          type: string
      - name: time
        in: query
        description: The hour, for an hourly fit.
        required: false
        schema:
          type: string
      - name: layer
        in: query
        description: The default is `mean`. `p_exceed` needs `threshold`. `category` needs `index`, and shows the median's category.
        required: false
        schema:
          type: string
          enum:
          - mean
          - sd
          - median
          - lower
          - upper
          - p_exceed
          - category
      - name: threshold
        in: query
        required: false
        schema:
          type: number
          format: double
      - name: index
        in: query
        description: An index that `/v1/indices` lists.
        required: false
        schema:
          type: string
      - name: level
        in: query
        description: The probability between `lower` and `upper`. The default is 0.95.
        required: false
        schema:
          type: number
          format: double
      - name: min
        in: query
        description: The low end of the colour scale. The default comes from the fit's readings.
        required: false
        schema:
          type: number
          format: double
      - name: max
        in: query
        description: The high end of the colour scale.
        required: false
        schema:
          type: number
          format: double
      - name: bbox
        in: query
        description: The domain, as `west,south,east,north`. The default covers the stations.
        required: false
        schema:
          type: string
      - name: target
        in: query
        required: false
        schema:
          type: string
          description: What is predicted.
          enum:
          - reading
          - 'true'
      - name: covariates
        in: query
        required: false
        schema:
          type: string
          description: What to do where a covariate is unknown at a target.
          enum:
          - require
          - interpolate
      responses:
        '200':
          description: The tiles' URL, domain and legend
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TileJson'
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
  /v1/live/{name}/tiles/{z}/{x}/{y}:
    get:
      tags:
      - live
      summary: Get a web-map tile
      description: Tiles are 256 pixels wide, in Web Mercator, and transparent outside the domain.
      operationId: get_tile_live
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      - name: z
        in: path
        description: The zoom, from 0 to 22.
        required: true
        schema:
          type: integer
          format: int64
      - name: x
        in: path
        description: The column, from 180° west.
        required: true
        schema:
          type: integer
          format: int64
      - name: y
        in: path
        description: The row, from the north, followed by `.png`.
        required: true
        schema:
          type: string
          pattern: ^[0-9]+\.png$
        example: 10.png
      - name: date
        in: query
        description: The day, for a daily fit. The default is the last one of the data.
        required: false
        schema:
          type: string
      - name: time
        in: query
        description: The hour, for an hourly fit.
        required: false
        schema:
          type: string
      - name: layer
        in: query
        description: The default is `mean`. `p_exceed` needs `threshold`. `category` needs `index`, and shows the median's category.
        required: false
        schema:
          type: string
          enum:
          - mean
          - sd
          - median
          - lower
          - upper
          - p_exceed
          - category
      - name: threshold
        in: query
        required: false
        schema:
          type: number
          format: double
      - name: index
        in: query
        description: An index that `/v1/indices` lists.
        required: false
        schema:
          type: string
      - name: level
        in: query
        description: The probability between `lower` and `upper`. The default is 0.95.
        required: false
        schema:
          type: number
          format: double
      - name: min
        in: query
        description: The low end of the colour scale. The default comes from the fit's readings.
        required: false
        schema:
          type: number
          format: double
      - name: max
        in: query
        description: The high end of the colour scale.
        required: false
        schema:
          type: number
          format: double
      - name: bbox
        in: query
        description: The domain, as `west,south,east,north`. The default covers the stations.
        required: false
        schema:
          type: string
      - name: target
        in: query
        required: false
        schema:
          type: string
          description: What is predicted.
          enum:
          - reading
          - 'true'
      - name: covariates
        in: query
        required: false
        schema:
          type: string
          description: What to do where a covariate is unknown at a target.
          enum:
          - require
          - interpolate
      responses:
        '200':
          description: The tile
          content:
            image/png: {}
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
  /v1/networks:
    get:
      tags:
      - data
      summary: List networks
      description: The public ones, and those that the key may read.
      operationId: list_networks
      responses:
        '200':
          description: The networks, by name
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Table_Network'
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
  /v1/networks/{network}:
    get:
      tags:
      - data
      summary: Show a network and its variables
      operationId: get_network
      parameters:
      - name: network
        in: path
        required: true
        schema:
          type: string
      responses:
        '200':
          description: The network
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/NetworkDetails'
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
    put:
      tags:
      - data
      summary: Create or change a network
      operationId: put_network
      parameters:
      - name: network
        in: path
        required: true
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NetworkRequest'
        required: true
      responses:
        '200':
          description: Changed
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Network'
        '201':
          description: Created
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Network'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key:
        - admin
    delete:
      tags:
      - data
      summary: Delete a network with everything in it
      operationId: delete_network
      parameters:
      - name: network
        in: path
        required: true
        schema:
          type: string
      responses:
        '204':
          description: Deleted
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key:
        - admin
  /v1/networks/{network}/compliance:
    get:
      tags:
      - data
      summary: Judge each station's readings against a standard
      description: Only measured values count. Too few of them can prove a breach, but not compliance.
      operationId: get_compliance
      parameters:
      - name: network
        in: path
        required: true
        schema:
          type: string
      - name: pollutant
        in: query
        required: true
        schema:
          type: string
      - name: standard
        in: query
        description: Such as `eu-2030`.
        required: true
        schema:
          type: string
      - name: year
        in: query
        description: The default is every year in which a station has values.
        required: false
        schema:
          type: integer
          format: int32
      - name: format
        in: query
        required: false
        schema:
          type: string
          enum:
          - json
          - csv
      responses:
        '200':
          description: By station, year and limit
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Compliance'
            text/csv:
              schema:
                type: string
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
  /v1/networks/{network}/covariates:
    get:
      tags:
      - data
      summary: List surfaces
      operationId: list_surfaces
      parameters:
      - name: network
        in: path
        required: true
        schema:
          type: string
      responses:
        '200':
          description: The surfaces, by name
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Table_Surface'
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
    post:
      tags:
      - data
      summary: Add or replace surfaces
      description: |-
        Rows have `lon`, `lat`, perhaps `time`, and a column per covariate. A GeoTIFF must be in EPSG:4326.
        Each surface replaces the whole of an earlier one of its name. Fits already submitted keep theirs.
      operationId: upload_surfaces
      parameters:
      - name: network
        in: path
        required: true
        schema:
          type: string
      - name: dry_run
        in: query
        description: Report what would happen, and store nothing.
        required: false
        schema:
          type: boolean
      - name: name
        in: query
        description: A name for each band or value column, separated by commas. The default is the file's own.
        required: false
        schema:
          type: string
      - name: time
        in: query
        description: With `step`, makes a GeoTIFF's bands successive times of one covariate, from this time.
        required: false
        schema:
          type: string
      - name: step
        in: query
        description: The time over which each value is a mean. For a table, the default follows the spacing of its times.
        required: false
        schema:
          type: string
          description: The time over which each value is a mean.
          enum:
          - hour
          - day
          - month
          - year
      - name: date_order
        in: query
        required: false
        schema:
          type: string
          description: Whether `01/02/2024` has the day or the month first.
          enum:
          - dmy
          - mdy
      - name: decimal
        in: query
        required: false
        schema:
          type: string
          enum:
          - point
          - comma
      - name: encoding
        in: query
        description: For text that is neither UTF-8 nor marked as UTF-16, such as `windows-1252`.
        required: false
        schema:
          type: string
      - name: sheet
        in: query
        description: The sheet to read, for a workbook in which several hold data.
        required: false
        schema:
          type: string
      - name: columns
        in: query
        description: What headings mean, as in `lon:X,lat:Y,ignore:Id`.
        required: false
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              type: array
              items:
                type: object
          image/tiff:
            schema:
              type: string
          text/csv:
            schema:
              type: string
        required: true
      responses:
        '200':
          description: What the file was understood to hold
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SurfaceReport'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key:
        - write
  /v1/networks/{network}/covariates/{name}:
    get:
      tags:
      - data
      summary: Describe a surface
      operationId: get_surface
      parameters:
      - name: network
        in: path
        required: true
        schema:
          type: string
      - name: name
        in: path
        required: true
        schema:
          type: string
      responses:
        '200':
          description: Its extent, times and range
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Surface'
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
    delete:
      tags:
      - data
      summary: Remove a surface
      description: Fits already submitted keep their copy.
      operationId: delete_surface
      parameters:
      - name: network
        in: path
        required: true
        schema:
          type: string
      - name: name
        in: path
        required: true
        schema:
          type: string
      responses:
        '204':
          description: It is gone
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key:
        - write
  /v1/networks/{network}/coverage:
    get:
      tags:
      - data
      summary: Show how completely each station covers each step
      operationId: get_coverage
      parameters:
      - name: network
        in: path
        required: true
        schema:
          type: string
      - name: pollutant
        in: query
        description: Any variable.
        required: true
        schema:
          type: string
      - name: from
        in: query
        description: The first date or time.
        required: false
        schema:
          type: string
      - name: to
        in: query
        description: The last date or time, inclusive.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: A row per station that measures the variable, or none if the period is empty
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Coverage'
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
  /v1/networks/{network}/episodes:
    get:
      tags:
      - data
      summary: Describe episodes with an empirical-Bayes Markov chain
      description: Each row has posterior means, and the same figures again under `lower`, `median` and `upper`.
      operationId: report_episodes
      parameters:
      - name: network
        in: path
        required: true
        schema:
          type: string
      - name: pollutant
        in: query
        description: An index, a pollutant or any other variable.
        required: true
        schema:
          type: string
      - name: breaks
        in: query
        description: |-
          Rising limits between states, separated by commas. A value equal to one is in the state below.
          Required, except for `api` and `aqi`: `100,200`.
        required: false
        schema:
          type: string
      - name: step
        in: query
        description: The default is `day`.
        required: false
        schema:
          type: string
          description: The length of one time step, and whether its value is a mean or a maximum.
          enum:
          - hour
          - day
          - daily_max_8h
          - daily_max_hour
          - month
          - year
      - name: station
        in: query
        description: Reports this station alone. The prior still comes from all.
        required: false
        schema:
          type: string
      - name: from
        in: query
        description: The first date or time.
        required: false
        schema:
          type: string
      - name: to
        in: query
        description: The last date or time, inclusive.
        required: false
        schema:
          type: string
      - name: horizons
        in: query
        description: Steps ahead to forecast. The default is `1,2,3,6,12,24` for hours and `1,2,3,7` for days.
        required: false
        schema:
          type: string
      - name: max_residence
        in: query
        description: The longest stay in `residence_distribution`. The default is 24.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: level
        in: query
        description: The probability between `lower` and `upper`. The default is 0.95.
        required: false
        schema:
          type: number
          format: double
      - name: draws
        in: query
        description: Posterior draws per station. The default is 2000.
        required: false
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: seed
        in: query
        description: The default is 1.
        required: false
        schema:
          type: integer
          format: int64
          minimum: 0
      - name: format
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/Format'
      responses:
        '200':
          description: By station
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Episodes'
            text/csv:
              schema:
                type: string
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
  /v1/networks/{network}/indices:
    get:
      tags:
      - data
      summary: Rate readings by an air-quality index
      operationId: rate_readings
      parameters:
      - name: network
        in: path
        required: true
        schema:
          type: string
      - name: index
        in: query
        description: A name from `/v1/indices`, such as `us-aqi`.
        required: true
        schema:
          type: string
      - name: step
        in: query
        description: '`day` or `hour`. The default is `day`, unless the index is only hourly.'
        required: false
        schema:
          type: string
          description: The length of one time step, and whether its value is a mean or a maximum.
          enum:
          - hour
          - day
          - daily_max_8h
          - daily_max_hour
          - month
          - year
      - name: overall
        in: query
        description: 'Gives one row per station and time: that of the leading pollutant.'
        required: false
        schema:
          type: boolean
      - name: pollutant
        in: query
        description: The default is every pollutant that the index rates.
        required: false
        schema:
          type: string
      - name: station
        in: query
        required: false
        schema:
          type: string
      - name: from
        in: query
        description: The first date or time.
        required: false
        schema:
          type: string
      - name: to
        in: query
        description: The last date or time, inclusive.
        required: false
        schema:
          type: string
      - name: format
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/Format'
      - name: limit
        in: query
        description: Rows per page of JSON.
        required: false
        schema:
          type: integer
          minimum: 0
      - name: after
        in: query
        description: Set by the `next` link.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: By station, time and pollutant
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Table_IndexRow'
            text/csv:
              schema:
                type: string
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
  /v1/networks/{network}/invalidations:
    post:
      tags:
      - data
      summary: Invalidate readings
      description: They are kept, but left out of means and of later fits.
      operationId: invalidate_readings
      parameters:
      - name: network
        in: path
        required: true
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Invalidation'
        required: true
      responses:
        '200':
          description: How many readings were marked
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/InvalidationReport'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key:
        - write
  /v1/networks/{network}/readings:
    get:
      tags:
      - data
      summary: List readings, or their means or daily maxima
      operationId: list_readings
      parameters:
      - name: network
        in: path
        required: true
        schema:
          type: string
      - name: pollutant
        in: query
        description: Any variable. The default is all of them.
        required: false
        schema:
          type: string
      - name: station
        in: query
        required: false
        schema:
          type: string
      - name: from
        in: query
        description: The first date or time.
        required: false
        schema:
          type: string
      - name: to
        in: query
        description: The last date or time, inclusive.
        required: false
        schema:
          type: string
      - name: step
        in: query
        description: Gives the means or maxima of complete steps. The default is the readings as stored.
        required: false
        schema:
          type: string
          description: The length of one time step, and whether its value is a mean or a maximum.
          enum:
          - hour
          - day
          - daily_max_8h
          - daily_max_hour
          - month
          - year
      - name: completeness
        in: query
        description: Whose rules say when a step is complete. The default is `eu`.
        required: false
        schema:
          type: string
          description: Whose rules say when an average is complete.
          enum:
          - eu
          - us
          - china
      - name: format
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/Format'
      - name: limit
        in: query
        description: Rows per page of JSON.
        required: false
        schema:
          type: integer
          minimum: 0
      - name: after
        in: query
        description: Set by the `next` link.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: By station, variable and time
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Table_ReadingRow'
            text/csv:
              schema:
                type: string
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
    post:
      tags:
      - data
      summary: Upload readings
      description: |-
        Rows have `station`, `time` and a column per variable, or `variable`, `value` and `unit`.
        The body is xlsx, Parquet, or CSV or JSON that may be gzipped. It is stored whole or not at all.
      operationId: upload_readings
      parameters:
      - name: network
        in: path
        required: true
        schema:
          type: string
      - name: dry_run
        in: query
        description: Report what would happen, and store nothing.
        required: false
        schema:
          type: boolean
      - name: source
        in: query
        description: The agency whose export this is, such as `eea`, or `plain` for none. The default follows the header.
        required: false
        schema:
          type: string
      - name: variable
        in: query
        description: What was measured, for a file with a column per station or per hour.
        required: false
        schema:
          type: string
      - name: time_zone
        in: query
        description: The clock of times without an offset. The default is the heading's, the agency's or the network's.
        required: false
        schema:
          type: string
      - name: create_stations
        in: query
        description: Add unknown stations even without a position, as is always done for an agency's export.
        required: false
        schema:
          type: boolean
      - name: unit
        in: query
        description: The unit of the pollutants, where the file states none.
        required: false
        schema:
          type: string
      - name: reference_temperature
        in: query
        description: The temperature in °C at which gases convert between ppb and µg/m³. The default is 20.
        required: false
        schema:
          type: number
          format: double
      - name: station
        in: query
        description: The station of every row, for a file without that column.
        required: false
        schema:
          type: string
      - name: stamps
        in: query
        description: The default is `start`, or `end` for a file that has 24:00.
        required: false
        schema:
          type: string
          description: Which end of its interval a time marks.
          enum:
          - start
          - end
      - name: duration
        in: query
        description: How long each reading lasts, such as `15m`, `1h` or `1d`. The default follows the stamps.
        required: false
        schema:
          type: string
      - name: date_order
        in: query
        required: false
        schema:
          type: string
          description: Whether `01/02/2024` has the day or the month first.
          enum:
          - dmy
          - mdy
      - name: decimal
        in: query
        required: false
        schema:
          type: string
          enum:
          - point
          - comma
      - name: encoding
        in: query
        description: For text that is neither UTF-8 nor marked as UTF-16, such as `windows-1252`.
        required: false
        schema:
          type: string
      - name: sheet
        in: query
        description: The sheet to read, for a workbook in which several hold data.
        required: false
        schema:
          type: string
      - name: columns
        in: query
        description: What headings mean, as in `station:Messort,pm10:Feinstaub,ignore:Notiz`.
        required: false
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              type: array
              items:
                type: object
          text/csv:
            schema:
              type: string
        required: true
      responses:
        '200':
          description: What the upload did
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UploadReport'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key:
        - write
  /v1/networks/{network}/readings/history:
    get:
      tags:
      - data
      summary: List values that were corrected or invalidated
      operationId: list_history
      parameters:
      - name: network
        in: path
        required: true
        schema:
          type: string
      - name: pollutant
        in: query
        description: Any variable. The default is all of them.
        required: false
        schema:
          type: string
      - name: station
        in: query
        required: false
        schema:
          type: string
      - name: from
        in: query
        description: The first date or time.
        required: false
        schema:
          type: string
      - name: to
        in: query
        description: The last date or time, inclusive.
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: Rows per page.
        required: false
        schema:
          type: integer
          minimum: 0
      - name: after
        in: query
        description: Set by the `next` link.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: Each reading's former values, oldest first
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Table_HistoryRow'
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
  /v1/networks/{network}/stations:
    get:
      tags:
      - data
      summary: List stations
      operationId: list_stations
      parameters:
      - name: network
        in: path
        required: true
        schema:
          type: string
      - name: format
        in: query
        required: false
        schema:
          type: string
          enum:
          - json
          - csv
          - geojson
      - name: limit
        in: query
        description: Rows per page of JSON.
        required: false
        schema:
          type: integer
          minimum: 0
      - name: after
        in: query
        description: Set by the `next` link.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: The stations, by id
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Table_StationRow'
            text/csv:
              schema:
                type: string
            application/geo+json:
              schema:
                type: object
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
    post:
      tags:
      - data
      summary: Add or update stations
      description: Rows have `station`, `lon`, `lat` and any attributes. A blank cell keeps the stored value.
      operationId: upload_stations
      parameters:
      - name: network
        in: path
        required: true
        schema:
          type: string
      - name: dry_run
        in: query
        description: Report what would happen, and store nothing.
        required: false
        schema:
          type: boolean
      - name: decimal
        in: query
        required: false
        schema:
          type: string
          enum:
          - point
          - comma
      - name: encoding
        in: query
        description: For text that is neither UTF-8 nor marked as UTF-16, such as `windows-1252`.
        required: false
        schema:
          type: string
      - name: sheet
        in: query
        description: The sheet to read, for a workbook in which several hold data.
        required: false
        schema:
          type: string
      - name: columns
        in: query
        description: What headings mean, as in `station:Code,lon:X,lat:Y`.
        required: false
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              type: array
              items:
                $ref: '#/components/schemas/StationRow'
          text/csv:
            schema:
              type: string
        required: true
      responses:
        '200':
          description: What the upload did
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/StationReport'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key:
        - write
  /v1/networks/{network}/uploads:
    get:
      tags:
      - data
      summary: List uploads of readings, and invalidations
      operationId: list_uploads
      parameters:
      - name: network
        in: path
        required: true
        schema:
          type: string
      - name: after
        in: query
        description: Set by the `next` link.
        required: false
        schema:
          type: integer
          format: int32
      responses:
        '200':
          description: Newest first, 100 to a page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Table_UploadRecord'
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
  /v1/networks/{network}/uploads/{upload}:
    delete:
      tags:
      - data
      summary: Undo an upload or an invalidation
      description: Each reading becomes what the other uploads, earlier and later, would have left.
      operationId: undo_upload
      parameters:
      - name: network
        in: path
        required: true
        schema:
          type: string
      - name: upload
        in: path
        required: true
        schema:
          type: integer
          format: int32
      responses:
        '200':
          description: What became of its readings
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UndoReport'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key:
        - write
  /v1/simulations:
    get:
      tags:
      - simulations
      summary: List simulations, newest first
      operationId: list_simulations
      parameters:
      - name: network
        in: query
        required: false
        schema:
          type: string
      - name: status
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/JobStatus'
      - name: limit
        in: query
        description: Rows per page.
        required: false
        schema:
          type: integer
          minimum: 0
      - name: after
        in: query
        description: Where the page starts. `next` fills it in.
        required: false
        schema:
          type: string
      - name: format
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/Format'
      responses:
        '200':
          description: The simulations, without their results
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Table_Job'
            text/csv:
              schema:
                type: string
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key:
        - read
    post:
      tags:
      - simulations
      summary: Draw a synthetic network from given parameters
      operationId: create_simulation
      parameters:
      - name: Idempotency-Key
        in: header
        description: |-
          Makes a retry safe. For 24 hours, the same caller, key, route and body get the same 202 and make no further job.
          With another route or body the key gets a 422.
        required: false
        schema:
          type: string
          maxLength: 255
          minLength: 1
          pattern: ^[!-~]+$
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SimulationRequest'
        required: true
      responses:
        '202':
          description: The simulation is queued
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Accepted'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key:
        - compute
  /v1/simulations/{id}:
    get:
      tags:
      - simulations
      summary: Get a simulation's status, and its result once it has succeeded
      operationId: get_simulation
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: The simulation
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Simulation'
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key:
        - read
    delete:
      tags:
      - simulations
      summary: Cancel a simulation, or remove one that has ended
      operationId: delete_simulation
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: The simulation is cancelled
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '204':
          description: The simulation is removed
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key:
        - compute
  /v1/simulations/{id}/readings:
    get:
      tags:
      - simulations
      summary: Get a simulation's readings
      description: Gaps have no row. The table is never paged, and its CSV or its JSON `rows` upload to a network as they are.
      operationId: get_simulated_readings
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: format
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/Format'
      responses:
        '200':
          description: A row per reading
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Table_SimulatedReading'
            text/csv:
              schema:
                type: string
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key:
        - read
  /v1/simulations/{id}/stations:
    get:
      tags:
      - simulations
      summary: Get a simulation's stations
      description: The table is never paged, and its CSV or its JSON `rows` upload to a network as they are.
      operationId: get_simulated_stations
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: format
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/Format'
      responses:
        '200':
          description: A row per station
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Table_SimulatedStation'
            text/csv:
              schema:
                type: string
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key:
        - read
  /v1/standards:
    get:
      tags:
      - data
      summary: List the standards and their limits
      operationId: list_standards
      parameters:
      - name: pollutant
        in: query
        description: Keeps only this pollutant's limits.
        required: false
        schema:
          type: string
      - name: unit
        in: query
        description: Converts levels to this unit, and leaves out those that it cannot express.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: By name. One with no limit left is omitted
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Table_NamedStandard'
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
  /v1/validations:
    get:
      tags:
      - validations
      summary: List validations, newest first
      operationId: list_validations
      parameters:
      - name: network
        in: query
        required: false
        schema:
          type: string
      - name: status
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/JobStatus'
      - name: limit
        in: query
        description: Rows per page.
        required: false
        schema:
          type: integer
          minimum: 0
      - name: after
        in: query
        description: Where the page starts. `next` fills it in.
        required: false
        schema:
          type: string
      - name: format
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/Format'
      responses:
        '200':
          description: The validations that the caller may read, without their reports
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Table_Job'
            text/csv:
              schema:
                type: string
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
    post:
      tags:
      - validations
      summary: Compare models on held-out readings
      description: The readings, stations and covariates are copied now, so later uploads never change the report.
      operationId: create_validation
      parameters:
      - name: Idempotency-Key
        in: header
        description: |-
          Makes a retry safe. For 24 hours, the same caller, key, route and body get the same 202 and make no further job.
          With another route or body the key gets a 422.
        required: false
        schema:
          type: string
          maxLength: 255
          minLength: 1
          pattern: ^[!-~]+$
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ValidationRequest'
        required: true
      responses:
        '202':
          description: The validation is queued
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Accepted'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key:
        - compute
  /v1/validations/{id}:
    get:
      tags:
      - validations
      summary: Get a validation's status, and its report once it has succeeded
      operationId: get_validation
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: The validation
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Validation'
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
    delete:
      tags:
      - validations
      summary: Cancel a validation, or remove one that has ended
      operationId: delete_validation
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: The validation is cancelled
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '204':
          description: The validation is removed
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key:
        - compute
  /v1/validations/{id}/predictions:
    get:
      tags:
      - validations
      summary: Get the held-out predictions
      operationId: get_validation_predictions
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: limit
        in: query
        description: Rows per page.
        required: false
        schema:
          type: integer
          minimum: 0
      - name: after
        in: query
        description: Where the page starts. `next` fills it in.
        required: false
        schema:
          type: integer
          minimum: 0
      - name: format
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/Format'
      responses:
        '200':
          description: Best model first, then by station, time and lead
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Table_HeldOutPrediction'
            text/csv:
              schema:
                type: string
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
  /v1/validations/{id}/scores:
    get:
      tags:
      - validations
      summary: Get the scores by station, month or lead
      description: The table is never paged. CSV leaves out the histogram and the plots.
      operationId: get_validation_scores
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          format: uuid
      - name: by
        in: query
        required: true
        schema:
          $ref: '#/components/schemas/Grouping'
      - name: format
        in: query
        required: false
        schema:
          $ref: '#/components/schemas/Format'
      responses:
        '200':
          description: A row per model and group
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Table_GroupScores'
            text/csv:
              schema:
                type: string
        '206':
          description: The bytes that `Range` asks for
          content:
            '*/*': {}
        '304':
          description: '`If-None-Match` holds the current `ETag`'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
      - key:
        - read
  /v1/variograms:
    post:
      tags:
      - fits
      summary: Compute space-time variograms of values or indicators, and fit a model to each
      description: Nothing is stored.
      operationId: compute_variograms
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/VariogramRequest'
        required: true
      responses:
        '200':
          description: One variogram, or one for each cutoff
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Variograms'
        default:
          description: The request was not carried out; `detail` says why
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key:
        - read
components:
  schemas:
    Accepted:
      type: object
      description: A job that is safely queued. The `Location` header has its URL.
      required:
      - id
      properties:
        id:
          type: string
          format: uuid
    AccuracyPoint:
      type: object
      required:
      - p
      - share_above
      - coverage
      - width
      properties:
        coverage:
          type: number
          format: double
          description: The share inside the central interval of probability p.
        p:
          type: number
          format: double
        share_above:
          type: number
          format: double
          description: The share of readings above the predictive 1 − p quantile.
        width:
          type: number
          format: double
          description: That interval's mean width.
    Address:
      type: object
      description: One person at one address, with both ends included. The fit's static covariates are further fields.
      required:
      - id
      - lon
      - lat
      - from
      - to
      properties:
        from:
          type: string
        id:
          type: string
        lat:
          type: number
          format: double
        lon:
          type: number
          format: double
        to:
          type: string
    Averaging:
      type: string
      description: The values that a limit applies to.
      enum:
      - hour
      - day
      - year
      - daily_max_hour
      - daily_max_8h
    BaseMap:
      type: object
      required:
      - attribution
      properties:
        attribution:
          type: string
          description: Plain text.
        url:
          type:
          - string
          - 'null'
          description: A template with `{z}`, `{x}` and `{y}`. Null if the page draws only its built-in borders.
    Category:
      type: object
      required:
      - name
      - colour
      properties:
        colour:
          type: string
          description: As prescribed, in the form `#RRGGBB`.
        name:
          type: string
      additionalProperties: false
    ColourScale:
      type: object
      description: Stops stand equally spaced along the scale. Colours blend between them, unless they are labelled categories.
      required:
      - stops
      properties:
        stops:
          type: array
          items:
            $ref: '#/components/schemas/Stop'
    Comparison:
      type: object
      description: The test's fields are null with only one station or one stretch of time.
      required:
      - model
      - against
      - score
      - difference
      - significant
      properties:
        against:
          $ref: '#/components/schemas/ModelKind'
        difference:
          type: number
          format: double
          description: The score of `model` minus that of `against`.
        lower:
          type:
          - number
          - 'null'
          format: double
          description: The 95% interval of this difference alone.
        model:
          $ref: '#/components/schemas/ModelKind'
          description: The one that ranks higher.
        p_value:
          type:
          - number
          - 'null'
          format: double
          description: Two-sided, with Holm's adjustment for the number of pairs.
        score:
          $ref: '#/components/schemas/Loss'
        se:
          type:
          - number
          - 'null'
          format: double
        significant:
          type: boolean
          description: Whether `p_value` is below 0.05.
        upper:
          type:
          - number
          - 'null'
          format: double
    Completeness:
      type: string
      description: Whose rules say when an average is complete.
      enum:
      - eu
      - us
      - china
    Compliance:
      type: object
      required:
      - unit
      - standard
      properties:
        next:
          type:
          - string
          - 'null'
          description: 'Always null: the table comes whole.'
        rows:
          type: array
          items:
            $ref: '#/components/schemas/ComplianceRow'
        standard:
          $ref: '#/components/schemas/Standard'
        unit:
          type: string
          description: The unit of the readings and the levels.
    ComplianceRow:
      type: object
      required:
      - station
      - year
      - averaging
      - level
      - form
      - years
      - lower_bound
      - coverage
      - verdict
      properties:
        allowed:
          type:
          - integer
          - 'null'
          description: The highest count that meets the limit.
          minimum: 0
        averaging:
          type: string
          description: The values that the limit applies to.
        coverage:
          type: number
          format: double
          description: The share of the year that was measured, or the least share among the limit's years.
        form:
          type: string
          description: 'What the statistic is: `mean`, `count` (of values above the level), `percentile` or `rank`.'
        level:
          type: number
          format: double
          description: In the unit of the readings.
        lower_bound:
          type: number
          format: double
          description: The statistic if every missing value were zero.
        percentile:
          type:
          - number
          - 'null'
          format: double
        rank:
          type:
          - integer
          - 'null'
          minimum: 0
        station:
          type: string
        statistic:
          type:
          - number
          - 'null'
          format: double
          description: From the measured values.
        verdict:
          type: string
          description: '`met`, `exceeded` or `undetermined`.'
        year:
          type: integer
          format: int32
          description: The last of the limit's years.
        years:
          type: integer
          description: The yearly figure is averaged over this many years.
          minimum: 0
    Counts:
      type: object
      description: What an upload did to each of its stations or readings.
      required:
      - inserted
      - updated
      - unchanged
      - skipped
      properties:
        inserted:
          type: integer
          minimum: 0
        skipped:
          type: integer
          minimum: 0
        unchanged:
          type: integer
          minimum: 0
        updated:
          type: integer
          minimum: 0
    CovarianceKind:
      type: string
      description: The family of correlation in space.
      enum:
      - exponential
      - matern
      - gaussian
      - spherical
    Coverage:
      type: object
      required:
      - step
      - times
      - rows
      properties:
        rows:
          type: array
          items:
            $ref: '#/components/schemas/StationCoverage'
        step:
          $ref: '#/components/schemas/Step'
          description: The shortest of `hour`, `day`, `month` and `year` that holds a reading and gives at most 1,100 steps.
        times:
          type: array
          items:
            type: string
          description: The start of each step, from the period's first reading to its last.
    DataRequest:
      type: object
      description: Which readings to model.
      required:
      - network
      - pollutant
      properties:
        completeness:
          $ref: '#/components/schemas/Completeness'
        covariates:
          type: array
          items:
            type: string
          description: Numeric station attributes, other variables of the network, or its surfaces.
        exclude_stations:
          type: array
          items:
            type: string
        from:
          type:
          - string
          - 'null'
          description: The first date or time. The default is the first reading.
        network:
          type: string
        pollutant:
          type: string
          description: Any variable of the network, such as `pm10`.
        step:
          $ref: '#/components/schemas/Step'
        to:
          type:
          - string
          - 'null'
          description: The last date or time, inclusive. The default is the last reading.
    Disagreement:
      type: string
      enum:
      - reads_high
      - reads_low
      - erratic
    Distribution:
      type: object
      description: Moments divide by `n`.
      required:
      - n
      - min
      - max
      - mean
      - sd
      - q05
      - q25
      - median
      - q75
      - q95
      properties:
        cv:
          type:
          - number
          - 'null'
          format: float
          description: '`sd` over `mean`. Null if the mean is zero.'
        max:
          type: number
          format: float
        mean:
          type: number
          format: float
        median:
          type: number
          format: float
        min:
          type: number
          format: float
        n:
          type: integer
          minimum: 0
        q05:
          type: number
          format: float
        q25:
          type: number
          format: float
        q75:
          type: number
          format: float
        q95:
          type: number
          format: float
        sd:
          type: number
          format: float
        skewness:
          type:
          - number
          - 'null'
          format: float
          description: Null if all values are equal.
    Draw:
      type: object
      required:
      - chain
      - draw
      properties:
        chain:
          type: integer
          format: int32
          description: Counted from 1, as is `draw`.
          minimum: 0
        draw:
          type: integer
          format: int32
          minimum: 0
      additionalProperties:
        type: number
        format: double
    Engine:
      type: string
      description: How a Bayesian model's likelihood and predictions are computed.
      enum:
      - exact
      - nearest_neighbour
    EpisodeBasis:
      type: string
      description: |-
        What a reported time is. Unless `posterior_mean`, it is the value at the mean matrix: the posterior
        mean is infinite (`no_posterior_mean`), or draws cannot estimate it (`infinite_variance`).
      enum:
      - posterior_mean
      - no_posterior_mean
      - infinite_variance
    EpisodeCounts:
      type: object
      description: What is kept of a station's series.
      required:
      - station
      - counts
      - transition_mle
      - last_time
      - last_state
      properties:
        counts:
          type: array
          items:
            type: array
            items:
              type: integer
              format: int64
              minimum: 0
          description: '`[from][to]`: transitions between consecutive steps.'
        last_state:
          type: integer
          description: The state at `last_time`, and so the row of `forecast` to read.
          minimum: 0
        last_time:
          type: string
          description: The last complete step in the period.
        order:
          oneOf:
          - $ref: '#/components/schemas/EpisodeOrder'
            description: Null if the runs of three steps show fewer than two states.
          - type: 'null'
        station:
          type: string
        transition_mle:
          type: array
          items:
            type: array
            items:
              type:
              - number
              - 'null'
              format: double
          description: Counts over their row's sum, or null where that is 0.
    EpisodeFigures:
      type: object
      description: Times are in steps. One that is unknown or above 10¹² is null.
      required:
      - transition
      - residence
      - residence_distribution
      - steady_state
      - return_time
      - first_passage
      - forecast
      properties:
        first_passage:
          type: array
          items:
            type: array
            items:
              type:
              - number
              - 'null'
              format: double
          description: '`[from][to]`: the mean time to first reach a state; 0 on the diagonal.'
        forecast:
          type: array
          items:
            type: array
            items:
              type: array
              items:
                type: number
                format: double
          description: '`[horizon][from][to]`: the probability of each state, at each of `horizons`.'
        residence:
          type: array
          items:
            type:
            - number
            - 'null'
            format: double
          description: The mean length of a stay in each state.
        residence_distribution:
          type: array
          items:
            type: array
            items:
              type:
              - number
              - 'null'
              format: double
          description: '`[state][h − 1]`: the probability that a stay lasts exactly h steps.'
        return_time:
          type: array
          items:
            type:
            - number
            - 'null'
            format: double
          description: The mean time from a step in a state to the next step in it.
        steady_state:
          type: array
          items:
            type: number
            format: double
          description: The long-run share of steps in each state.
        transition:
          type: array
          items:
            type: array
            items:
              type: number
              format: double
          description: '`[from][to]`: the probability of each next state.'
    EpisodeOrder:
      type: object
      description: Whether the last step is enough to predict the next.
      required:
      - best
      - bic
      - steps
      properties:
        best:
          type: integer
          description: The order with the lowest BIC. The other figures assume 1.
          minimum: 0
        bic:
          type: array
          items:
            type: number
            format: double
          description: For orders 0, 1 and 2.
        steps:
          type: integer
          format: int64
          description: 'The steps compared: those that follow two others without a gap.'
          minimum: 0
    EpisodePosterior:
      allOf:
      - $ref: '#/components/schemas/EpisodeFigures'
      - type: object
        required:
        - residence_basis
        - passage_basis
        - lower
        - median
        - upper
        - at_mean_matrix
        properties:
          at_mean_matrix:
            $ref: '#/components/schemas/EpisodeFigures'
            description: The figures of the matrix `transition`, taken as exact.
          lower:
            $ref: '#/components/schemas/EpisodeFigures'
          median:
            $ref: '#/components/schemas/EpisodeFigures'
          passage_basis:
            type: array
            items:
              $ref: '#/components/schemas/EpisodeBasis'
            description: For each state's `return_time`, and the `first_passage` times to it.
          residence_basis:
            type: array
            items:
              $ref: '#/components/schemas/EpisodeBasis'
            description: For each state's `residence`.
          upper:
            $ref: '#/components/schemas/EpisodeFigures'
    EpisodePrior:
      type: object
      description: The Dirichlet prior that all stations share.
      required:
      - alpha
      - stations
      properties:
        alpha:
          type: array
          items:
            type: array
            items:
              type: number
              format: double
          description: '`[from][to]`, in transitions.'
        stations:
          type: array
          items:
            type: integer
            minimum: 0
          description: For each state, the stations with a transition from it. With fewer than 2 its row is not estimated.
    Episodes:
      type: object
      required:
      - step
      - breaks
      - horizons
      - level
      - prior
      - warnings
      - rows
      properties:
        breaks:
          type: array
          items:
            type: number
            format: double
          description: States are numbered from 0, the lowest.
        horizons:
          type: array
          items:
            type: integer
            format: int32
            minimum: 0
        level:
          type: number
          format: double
        next:
          type:
          - string
          - 'null'
          description: 'Always null: the reply is not paged.'
        prior:
          $ref: '#/components/schemas/EpisodePrior'
        rows:
          type: array
          items:
            $ref: '#/components/schemas/StationEpisodes'
          description: One for each station with two consecutive steps in the period.
        step:
          $ref: '#/components/schemas/Step'
          description: The unit of the times.
        unit:
          type:
          - string
          - 'null'
          description: The unit of the breaks.
        warnings:
          type: array
          items:
            type: string
    Exceedance:
      allOf:
      - $ref: '#/components/schemas/Job'
      - allOf:
        - type: object
          description: What a live model adds to its replies.
          properties:
            data_age_steps:
              type: integer
              format: int64
              description: Whole steps that have passed since. The header `hazefield-data-age-seconds` is exact.
            data_through:
              type: string
              description: The newest step with a reading that the reply rests on.
        - type: object
          properties:
            converged:
              type: boolean
              description: If false, the chains did not settle and these numbers may be off.
            fit:
              type: string
              format: uuid
      - allOf:
        - type: object
          properties:
            expected_steps:
              type: array
              items:
                type: array
                items:
                  type:
                  - number
                  - 'null'
                  format: double
            from:
              type: string
            joint:
              $ref: '#/components/schemas/JointMaps'
              description: For being above at every step.
            joint_at_least:
              $ref: '#/components/schemas/JointMaps'
            p_at_least:
              type: array
              items:
                type: array
                items:
                  type:
                  - number
                  - 'null'
                  format: double
              description: Above it at `min_steps` or more.
            p_every_step:
              type: array
              items:
                type: array
                items:
                  type:
                  - number
                  - 'null'
                  format: double
              description: Above the threshold at every step.
            p_mean_above:
              type: array
              items:
                type: array
                items:
                  type:
                  - number
                  - 'null'
                  format: double
              description: The period's mean is above it.
            percentiles:
              type: array
              items:
                $ref: '#/components/schemas/PercentileMaps'
            period:
              type: string
              description: Such as `all`, `2014-04`, `2014-MAM` or `2014`.
            period_mean:
              $ref: '#/components/schemas/SummaryMaps'
            se_at_least:
              type: array
              items:
                type: array
                items:
                  type:
                  - number
                  - 'null'
                  format: double
            se_every_step:
              type: array
              items:
                type: array
                items:
                  type:
                  - number
                  - 'null'
                  format: double
            se_mean_above:
              type: array
              items:
                type: array
                items:
                  type:
                  - number
                  - 'null'
                  format: double
            to:
              type: string
        - type: object
          properties:
            lat:
              type: array
              items:
                type: number
                format: double
            lon:
              type: array
              items:
                type: number
                format: double
            min_steps:
              type: integer
              minimum: 0
            notes:
              type: array
              items:
                type: string
            overall:
              $ref: '#/components/schemas/ZoneReport'
              description: All the cells as one zone.
            periods:
              type: array
              items:
                $ref: '#/components/schemas/PeriodMaps'
              description: The months, seasons or years that `by` asked for.
            realisations:
              type: integer
              minimum: 0
            seed:
              type: integer
              format: int64
              minimum: 0
            standard:
              oneOf:
              - $ref: '#/components/schemas/StandardReport'
              - type: 'null'
            steps:
              type: array
              items:
                $ref: '#/components/schemas/StepReport'
            threshold:
              type: number
              format: double
            unit:
              type: string
        description: Each map is `ny` rows, from south to north, of `nx` values. Cells outside a boundary are null.
      - type: object
        properties:
          zones:
            type:
            - array
            - 'null'
            items:
              $ref: '#/components/schemas/ZoneReport'
            description: Only for a caller with a key for the network, even if it is public.
    ExceedanceMap:
      type: object
      description: |-
        Each layer is `ny` rows, from south to north, of `nx` values. Cells outside a boundary are null.

        A step has `p_exceed`, its Monte Carlo error `se`, and the marks `flagged` and `in_region`.
        A period has the grids of the job's result, under flat names such as `p_at_least` and `period_mean_sd`.
      required:
      - time
      - lon
      - lat
      properties:
        lat:
          type: array
          items:
            type: number
            format: double
        lon:
          type: array
          items:
            type: number
            format: double
        time:
          type: string
          description: A period is `first/last`.
      additionalProperties:
        type: array
        items:
          type: array
          items: {}
    ExceedanceRequest:
      type: object
      required:
      - fit
      properties:
        bbox:
          type:
          - array
          - 'null'
          items:
            type: number
            format: double
          description: West, south, east, north. The default covers the boundary, else the zones, else the stations.
        boundary:
          type:
          - object
          - 'null'
          description: GeoJSON polygons. Cells outside them are null. The job's `request` does not repeat them.
        by:
          oneOf:
          - $ref: '#/components/schemas/PeriodGrouping'
            description: Also reports each of these parts of the period.
          - type: 'null'
        covariates:
          type: string
          description: What to do where a covariate is unknown at a target.
          enum:
          - require
          - interpolate
        critical_probability:
          type: number
          format: double
          description: Cells are flagged at this probability, and regions exceed jointly with it.
          default: 0.9
        fit:
          type: string
          format: uuid
        from:
          type:
          - string
          - 'null'
          description: The default is the first step of the fit's data.
        level:
          type: number
          format: double
          description: The probability between `lower` and `upper`.
          default: 0.95
        min_steps:
          type:
          - integer
          - 'null'
          description: For `p_at_least`. The default is 1, or the count that breaks the limit that gave the threshold.
          minimum: 0
        nx:
          type:
          - integer
          - 'null'
          minimum: 0
        ny:
          type:
          - integer
          - 'null'
          minimum: 0
        percentiles:
          type: array
          items:
            type: number
            format: double
          description: Percentiles of the period to map, from 0 to 100.
        population:
          type:
          - string
          - 'null'
          description: The name of a surface of the network, with the number of people at each of its nodes.
        realisations:
          type: integer
          default: 1000
          minimum: 0
        resolution_km:
          type:
          - number
          - 'null'
          format: double
          description: The side of a cell, instead of `nx` and `ny`.
        seed:
          type:
          - integer
          - 'null'
          format: int64
          minimum: 0
        standard:
          type:
          - string
          - 'null'
          description: Such as `eu-2030`. The period must then be whole calendar years.
        target:
          type: string
          description: What is predicted.
          enum:
          - reading
          - 'true'
        threshold:
          type:
          - number
          - 'null'
          format: double
          description: In the pollutant's unit. The default is the level of the standard's limit for single steps, or else for the year.
        to:
          type:
          - string
          - 'null'
          description: Inclusive. The default is the last step of the fit's data.
        zones:
          type:
          - object
          - 'null'
          description: GeoJSON, with a zone for each feature. The job's `request` does not repeat them.
      additionalProperties: false
    ExceedanceResult:
      allOf:
      - $ref: '#/components/schemas/PeriodMaps'
      - type: object
        required:
        - seed
        - unit
        - threshold
        - min_steps
        - realisations
        - notes
        - lon
        - lat
        - steps
        - periods
        - overall
        properties:
          lat:
            type: array
            items:
              type: number
              format: double
          lon:
            type: array
            items:
              type: number
              format: double
          min_steps:
            type: integer
            minimum: 0
          notes:
            type: array
            items:
              type: string
          overall:
            $ref: '#/components/schemas/ZoneReport'
            description: All the cells as one zone.
          periods:
            type: array
            items:
              $ref: '#/components/schemas/PeriodMaps'
            description: The months, seasons or years that `by` asked for.
          realisations:
            type: integer
            minimum: 0
          seed:
            type: integer
            format: int64
            minimum: 0
          standard:
            oneOf:
            - $ref: '#/components/schemas/StandardReport'
            - type: 'null'
          steps:
            type: array
            items:
              $ref: '#/components/schemas/StepReport'
          threshold:
            type: number
            format: double
          unit:
            type: string
      description: Each map is `ny` rows, from south to north, of `nx` values. Cells outside a boundary are null.
    Exposed:
      type: object
      description: How much of a zone an event covers, in the continuous field.
      required:
      - p_anywhere
      - se_anywhere
      - p_everywhere
      - se_everywhere
      - area_km2
      properties:
        area_km2:
          $ref: '#/components/schemas/Spread'
        p_anywhere:
          type: number
          format: double
          description: That it happens in at least one cell.
        p_everywhere:
          type: number
          format: double
          description: That it happens in every cell.
        population:
          oneOf:
          - $ref: '#/components/schemas/Spread'
            description: Null without a population.
          - type: 'null'
        se_anywhere:
          type: number
          format: double
        se_everywhere:
          type: number
          format: double
    Exposure:
      type: object
      required:
      - id
      - from
      - to
      - steps
      - mean
      - sd
      - median
      - lower
      - upper
      - se
      - realisations
      properties:
        draws:
          type:
          - array
          - 'null'
          items:
            type: number
            format: float
          description: Present when asked for. In CSV they are the columns `draw_1`, `draw_2` and so on.
        from:
          type: string
        history_mean:
          type:
          - number
          - 'null'
          format: float
          description: The time-weighted mean over all rows with this id. Absent with `by=id`, as is `history_sd`.
        history_sd:
          type:
          - number
          - 'null'
          format: float
        id:
          type: string
        lower:
          type: number
          format: float
        mean:
          type: number
          format: float
        median:
          type: number
          format: float
        realisations:
          type: integer
          minimum: 0
        sd:
          type: number
          format: float
        se:
          type: number
          format: float
          description: The Monte Carlo standard error of `mean`.
        steps:
          type: integer
          format: int64
          description: The days or hours averaged.
        to:
          type: string
        upper:
          type: number
          format: float
    Fairmode:
      type: object
      description: The parameters that `mqi` was computed with.
      required:
      - series
      - pollutant
      - step
      - ur
      - rv
      - alpha
      - np
      - nnp
      properties:
        alpha:
          type: number
          format: double
        nnp:
          type: number
          format: double
        np:
          type: number
          format: double
        pollutant:
          type: string
        rv:
          type: number
          format: double
        series:
          type: string
        source:
          type: string
        step:
          $ref: '#/components/schemas/Step'
        ur:
          type: number
          format: double
    FieldKind:
      type: string
      enum:
      - gp
      - ar1_field
      - rw_field
    FieldParameters:
      type: object
      description: Named and scaled as in a fit's result.
      required:
      - variance
      - range_km
      properties:
        intercept:
          type: number
          format: double
        nugget:
          type: number
          format: double
          description: The variance of the noise.
        range_km:
          type: number
          format: double
        rho:
          type:
          - number
          - 'null'
          format: double
          description: For `ar1_field` only.
        smoothness:
          type:
          - number
          - 'null'
          format: double
          description: For `matern` only.
        variance:
          type: number
          format: double
          description: The field's. For `rw_field`, that of one step's change.
      additionalProperties: false
    FinishedFit:
      allOf:
      - $ref: '#/components/schemas/Job'
      - $ref: '#/components/schemas/FitResult'
    FinishedValidation:
      allOf:
      - $ref: '#/components/schemas/Job'
      - $ref: '#/components/schemas/ValidationReport'
    Fit:
      anyOf:
      - $ref: '#/components/schemas/FinishedFit'
      - $ref: '#/components/schemas/Job'
    FitReport:
      type: object
      description: What a user is told about a finished fit.
      required:
      - converged
      - parameters
      - details
      - notes
      properties:
        converged:
          type: boolean
          description: Whether every free parameter reached the target ESS with R-hat at most 1.01.
        details:
          type: object
          description: Facts about the run that vary by model, such as the transform used and the chains' length.
        notes:
          type: array
          items:
            type: string
          description: Things done to the data, or doubts about the result, in plain words.
        parameters:
          type: object
          description: On the transformed scale, per unit of each covariate as uploaded.
          additionalProperties:
            $ref: '#/components/schemas/ParameterSummary'
          propertyNames:
            type: string
    FitRequest:
      type: object
      required:
      - network
      - pollutant
      properties:
        completeness:
          $ref: '#/components/schemas/Completeness'
        covariance:
          $ref: '#/components/schemas/CovarianceKind'
          default: exponential
        covariates:
          type: array
          items:
            type: string
          description: Numeric station attributes, other variables of the network, or its surfaces.
        cutoffs:
          type:
          - array
          - 'null'
          items:
            type: number
            format: double
          description: For indicator simulation. By default the readings' 20th, 40th, 60th and 80th percentiles.
          default: null
        engine:
          oneOf:
          - $ref: '#/components/schemas/Engine'
            description: For Bayesian models. By default the size of the network and its share of gaps decide.
          - type: 'null'
          default: null
        exclude_stations:
          type: array
          items:
            type: string
        extra_cutoffs:
          type: array
          items:
            type: number
            format: double
          description: Added to the cutoffs, such as a legal threshold.
          default: []
        fixed:
          type: object
          description: Parameters pinned at given values, by name.
          default: {}
          additionalProperties:
            type: number
            format: double
          propertyNames:
            type: string
        from:
          type:
          - string
          - 'null'
          description: The first date or time. The default is the first reading.
        km_per_step:
          type:
          - number
          - 'null'
          format: double
          description: |-
            For kriging and indicator simulation: the distance that counts as far as one step when
            neighbours are chosen. By default it comes from the variogram.
          default: null
        knots:
          oneOf:
          - $ref: '#/components/schemas/Knots'
            description: For `gpp`. If not given, their number is chosen by cross-validation.
          - type: 'null'
          default: null
        model:
          $ref: '#/components/schemas/ModelKind'
          default: multiscale
        neighbours:
          type:
          - integer
          - 'null'
          description: 'For kriging and indicator simulation: how many of the nearest values inform each target.'
          default: null
          minimum: 0
        network:
          type: string
        pollutant:
          type: string
          description: Any variable of the network, such as `pm10`.
        priors:
          type: object
          description: Priors in place of the defaults, by parameter name.
          default: {}
          additionalProperties:
            $ref: '#/components/schemas/Prior'
          propertyNames:
            type: string
        realisations_per_path:
          type:
          - integer
          - 'null'
          description: 'For indicator simulation: how many realisations share a random path. The default is 256; the paper''s is 1.'
          default: null
          minimum: 0
        seed:
          type:
          - integer
          - 'null'
          format: int64
          description: The same data, request and seed give the same numbers. Without one, a seed is drawn and reported.
          minimum: 0
        segments:
          oneOf:
          - $ref: '#/components/schemas/Segments'
            description: Stretches of time that each start afresh.
          - type: 'null'
          default: null
        step:
          $ref: '#/components/schemas/Step'
        target_ess:
          type: integer
          format: int32
          description: Chains run until every parameter's bulk effective sample size reaches this.
          default: 400
          minimum: 0
        to:
          type:
          - string
          - 'null'
          description: The last date or time, inclusive. The default is the last reading.
        transform:
          $ref: '#/components/schemas/TransformKind'
          default: auto
        variogram:
          oneOf:
          - $ref: '#/components/schemas/VariogramChoice'
            description: For kriging and indicator simulation. By default the best non-separable family is fitted.
          - type: 'null'
          default: null
      additionalProperties: false
    FitResult:
      allOf:
      - $ref: '#/components/schemas/FitReport'
      - type: object
        required:
        - seed
        - unit
        - from
        - to
        - stations
        - readings
        properties:
          from:
            type: string
            description: The first step of the data.
          readings:
            type: integer
            description: How many values the data have, at the fit's step.
            minimum: 0
          seed:
            type: integer
            format: int64
            description: Sending this with the same request, on the same data, gives the same numbers.
            minimum: 0
          stations:
            type: integer
            description: How many stations the data have.
            minimum: 0
          to:
            type: string
            description: The last step of the data.
          unit:
            type: string
      description: What a fit that succeeded adds to its job.
    FitTable_Draw:
      allOf:
      - $ref: '#/components/schemas/Table_Draw'
      - $ref: '#/components/schemas/Origin'
      - type: object
        required:
        - notes
        properties:
          notes:
            type: array
            items:
              type: string
            description: Guesses that the numbers rest on, such as an interpolated covariate.
      description: A table computed from a fit. It is never paged.
    FitTable_Exposure:
      allOf:
      - $ref: '#/components/schemas/Table_Exposure'
      - $ref: '#/components/schemas/Origin'
      - type: object
        required:
        - notes
        properties:
          notes:
            type: array
            items:
              type: string
            description: Guesses that the numbers rest on, such as an interpolated covariate.
      description: A table computed from a fit. It is never paged.
    FitTable_Prediction:
      allOf:
      - $ref: '#/components/schemas/Table_Prediction'
      - $ref: '#/components/schemas/Origin'
      - type: object
        required:
        - notes
        properties:
          notes:
            type: array
            items:
              type: string
            description: Guesses that the numbers rest on, such as an interpolated covariate.
      description: A table computed from a fit. It is never paged.
    FittedBin:
      allOf:
      - $ref: '#/components/schemas/VariogramBin'
      - type: object
        properties:
          fitted:
            type:
            - number
            - 'null'
            format: double
            description: The model's value at this distance and lag.
    Format:
      type: string
      enum:
      - json
      - csv
    Freshness:
      type: object
      description: What a live model adds to its replies.
      required:
      - data_through
      - data_age_steps
      properties:
        data_age_steps:
          type: integer
          format: int64
          description: Whole steps that have passed since. The header `hazefield-data-age-seconds` is exact.
        data_through:
          type: string
          description: The newest step with a reading that the reply rests on.
    GroupScores:
      allOf:
      - $ref: '#/components/schemas/Scores'
      - $ref: '#/components/schemas/Quality'
      - type: object
        required:
        - model
        properties:
          lead:
            type:
            - integer
            - 'null'
            minimum: 0
          model:
            $ref: '#/components/schemas/ModelKind'
          month:
            type:
            - string
            - 'null'
            description: As `2005-01`.
          station:
            type:
            - string
            - 'null'
      description: One model's scores at one station, in one month or at one lead.
    Grouping:
      type: string
      enum:
      - station
      - month
      - lead
    Health:
      type: object
      required:
      - status
      - version
      properties:
        status:
          type: string
        version:
          type: string
    HeldOutPrediction:
      type: object
      required:
      - model
      - station
      - time
      - lead
      - observed
      - mean
      - sd
      - median
      - lower
      - upper
      - p_exceed
      - pit
      - crps
      properties:
        crps:
          type: number
          format: float
        lead:
          type: integer
          format: int32
          description: How many steps ahead it was forecast, or 0 where the station was held out.
          minimum: 0
        lower:
          type: number
          format: float
          description: With `upper`, the central 95% interval.
        mean:
          type: number
          format: float
        median:
          type: number
          format: float
        model:
          $ref: '#/components/schemas/ModelKind'
        observed:
          type: number
          format: double
        p_exceed:
          type: number
          format: float
        pit:
          type: number
          format: float
          description: The predictive probability of a value at or below the reading.
        sd:
          type: number
          format: float
        station:
          type: string
        time:
          type: string
        upper:
          type: number
          format: float
    HistoryRow:
      type: object
      required:
      - station
      - time
      - variable
      - value
      - duration
      - status
      - upload
      - replaced_by
      - replaced_at
      properties:
        duration:
          type: string
        instrument:
          type:
          - string
          - 'null'
        reason:
          type:
          - string
          - 'null'
          description: Why it was invalidated.
        replaced_at:
          type: string
        replaced_by:
          type: integer
          format: int32
          description: The upload or invalidation that ended it.
        station:
          type: string
        status:
          type: string
        time:
          type: string
          description: The start of the interval.
        unit:
          type:
          - string
          - 'null'
        upload:
          type: integer
          format: int32
          description: The upload that brought this value.
        value:
          type: number
          format: double
        variable:
          type: string
    Index:
      type: object
      required:
      - title
      - source
      - completeness
      - reference_celsius
      - categories
      - scales
      properties:
        categories:
          type: array
          items:
            $ref: '#/components/schemas/Category'
          description: One for each band, from the cleanest. The last also takes any further bands.
        completeness:
          $ref: '#/components/schemas/Completeness'
          description: Whose rules say when an average is complete.
        from:
          type:
          - string
          - 'null'
          description: The first day in force. An index can be applied to any date.
        numbering:
          oneOf:
          - $ref: '#/components/schemas/Numbering'
            description: Without it, the index is the category's number, counted from 1.
          - type: 'null'
        reference_celsius:
          type: number
          format: double
          description: The temperature at which gases are converted between mass and volume.
        scales:
          type: array
          items:
            $ref: '#/components/schemas/Scale'
        source:
          type: string
        title:
          type: string
        until:
          type:
          - string
          - 'null'
          description: The last day in force.
      additionalProperties: false
    IndexAveraging:
      oneOf:
      - $ref: '#/components/schemas/Step'
      - $ref: '#/components/schemas/RecentHours'
      description: The average that a scale applies to.
    IndexRow:
      type: object
      required:
      - station
      - time
      - value
      - category
      - colour
      - pollutant
      - averaging
      - concentration
      - unit
      properties:
        averaging:
          type: string
          description: The average that was rated.
        category:
          type: string
        colour:
          type: string
        concentration:
          type: number
          format: double
          description: That average in the index's unit, after any truncation.
        pollutant:
          type: string
        pollutants:
          type:
          - integer
          - 'null'
          description: 'Only with `overall`: how many pollutants had a value.'
          minimum: 0
        station:
          type: string
        time:
          type: string
          description: The start of the day or hour.
        unit:
          type: string
        value:
          type: integer
          format: int64
    Invalidation:
      type: object
      required:
      - station
      - from
      - to
      - reason
      properties:
        from:
          type: string
          description: The first date or hour.
        instrument:
          type:
          - string
          - 'null'
          description: The default is all of the station's instruments.
        pollutant:
          type:
          - string
          - 'null'
          description: Any variable. The default is all of them.
        reason:
          type: string
        station:
          type: string
        to:
          type: string
          description: The last date or hour, inclusive.
      additionalProperties: false
    InvalidationReport:
      type: object
      required:
      - upload
      - invalidated
      - request
      properties:
        invalidated:
          type: integer
          format: int64
          minimum: 0
        request:
          $ref: '#/components/schemas/Invalidation'
        upload:
          type: integer
          format: int32
          description: The number by which it can be undone.
    Job:
      type: object
      description: What every job reports, whatever it computes.
      required:
      - id
      - status
      - progress
      - request
      - created_at
      properties:
        created_at:
          type: string
          format: date-time
        error:
          type:
          - string
          - 'null'
          description: Why the job failed.
        finished_at:
          type:
          - string
          - 'null'
          format: date-time
        id:
          type: string
          format: uuid
        network:
          type:
          - string
          - 'null'
          description: Null for a simulation.
        progress:
          type: number
          format: double
          description: From 0 to 1.
        request:
          type: object
          description: The request, with its defaults and seed filled in.
        started_at:
          type:
          - string
          - 'null'
          format: date-time
        status:
          $ref: '#/components/schemas/JobStatus'
    JobStatus:
      type: string
      enum:
      - queued
      - running
      - succeeded
      - failed
      - cancelled
    Joint:
      type: object
      description: Figures over many cells, from the continuous field.
      required:
      - cells_flagged
      - region
      properties:
        cells_flagged:
          type: integer
          description: The cells at or above the critical probability.
          minimum: 0
        p_joint:
          type:
          - number
          - 'null'
          format: double
          description: That all of them exceed at once. Null when none is flagged.
        region:
          $ref: '#/components/schemas/JointRegion'
        se:
          type:
          - number
          - 'null'
          format: double
          description: The Monte Carlo error of `p_joint`.
    JointMaps:
      allOf:
      - $ref: '#/components/schemas/Joint'
      - type: object
        required:
        - flagged
        - in_region
        properties:
          flagged:
            type: array
            items:
              type: array
              items:
                type:
                - boolean
                - 'null'
          in_region:
            type: array
            items:
              type: array
              items:
                type:
                - boolean
                - 'null'
    JointRegion:
      type: object
      description: The most cells, taken in order of probability, that all exceed at once with the critical probability.
      required:
      - cells
      - area_km2
      properties:
        area_km2:
          type: number
          format: double
        cells:
          type: integer
          minimum: 0
        p_joint:
          type:
          - number
          - 'null'
          format: double
        se:
          type:
          - number
          - 'null'
          format: double
    KeyRecord:
      type: object
      required:
      - id
      - name
      - scopes
      - created_at
      properties:
        created_at:
          type: string
          format: date-time
        expires_at:
          type:
          - string
          - 'null'
          format: date-time
        id:
          type: string
          format: uuid
        name:
          type: string
        networks:
          type:
          - array
          - 'null'
          items:
            type: string
          description: Null for every network. Deleted ones are left out.
        revoked_at:
          type:
          - string
          - 'null'
          format: date-time
        scopes:
          type: array
          items:
            $ref: '#/components/schemas/Scope'
    KeyRequest:
      type: object
      required:
      - name
      - scopes
      properties:
        expires_at:
          type:
          - string
          - 'null'
          format: date-time
          description: The default is when the caller's own key expires, if ever.
        name:
          type: string
          description: Who or what the key is for.
        networks:
          type:
          - array
          - 'null'
          items:
            type: string
          description: The default is every network, present and future.
        scopes:
          type: array
          items:
            $ref: '#/components/schemas/Scope'
      additionalProperties: false
    Knots:
      oneOf:
      - type: integer
        minimum: 0
      - type: array
        items:
          type: array
          items:
            type: number
            format: double
      description: How many knots to place, or their positions as `[lon, lat]`.
    Layers:
      type: object
      required:
      - mean
      - sd
      - median
      - lower
      - upper
      - distance_km
      properties:
        distance_km:
          type: array
          items:
            type: array
            items:
              type:
              - number
              - 'null'
              format: float
          description: From the cell's centre to the nearest station of the fit.
        lower:
          type: array
          items:
            type: array
            items:
              type:
              - number
              - 'null'
              format: float
        mean:
          type: array
          items:
            type: array
            items:
              type:
              - number
              - 'null'
              format: float
        median:
          type: array
          items:
            type: array
            items:
              type:
              - number
              - 'null'
              format: float
        p_exceed:
          type:
          - array
          - 'null'
          items:
            type: array
            items:
              type:
              - number
              - 'null'
              format: float
          description: Present when a threshold is given.
        sd:
          type: array
          items:
            type: array
            items:
              type:
              - number
              - 'null'
              format: float
        upper:
          type: array
          items:
            type: array
            items:
              type:
              - number
              - 'null'
              format: float
    Legend:
      allOf:
      - $ref: '#/components/schemas/ColourScale'
      - type: object
        required:
        - title
        properties:
          title:
            type: string
          unit:
            type:
            - string
            - 'null'
            description: Null for a probability.
    Limit:
      type: object
      description: Without `allowed`, `percentile` or `rank`, no value may be above the level.
      required:
      - pollutant
      - averaging
      - level
      properties:
        allowed:
          type:
          - integer
          - 'null'
          description: How many values a year may be above the level.
          minimum: 0
        averaging:
          $ref: '#/components/schemas/Averaging'
        level:
          type: number
          format: double
        percentile:
          type:
          - number
          - 'null'
          format: double
          description: The level applies to this percentile of a year's values.
        pollutant:
          type: string
        rank:
          type:
          - integer
          - 'null'
          description: The level applies to a year's value of this rank, 1 being the highest.
          minimum: 0
        unit:
          type:
          - string
          - 'null'
          description: The default is µg/m³.
        years:
          type: integer
          description: The yearly figure is averaged over this many calendar years.
          minimum: 0
      additionalProperties: false
    LimitMaps:
      type: object
      required:
      - limit
      - threshold
      - p_broken
      - se
      - joint
      properties:
        joint:
          $ref: '#/components/schemas/JointMaps'
        limit:
          $ref: '#/components/schemas/Limit'
        p_broken:
          type: array
          items:
            type: array
            items:
              type:
              - number
              - 'null'
              format: double
        se:
          type: array
          items:
            type: array
            items:
              type:
              - number
              - 'null'
              format: double
        threshold:
          type: number
          format: double
          description: The limit's level in the fit's unit.
    ListedFit:
      allOf:
      - $ref: '#/components/schemas/Job'
      - type: object
        properties:
          converged:
            type: boolean
            description: Present once the fit has succeeded.
    LiveDetails:
      allOf:
      - $ref: '#/components/schemas/LiveSummary'
      - type: object
        properties:
          converged:
            type:
            - boolean
            - 'null'
            description: Whether the fit in service converged.
          data_age_seconds:
            type:
            - integer
            - 'null'
            format: int64
            description: Since the end of that step.
          data_error:
            type:
            - string
            - 'null'
            description: Why the fit in service cannot be conditioned on the network's present data.
          data_through:
            type:
            - string
            - 'null'
            description: The newest step with a reading that maps and forecasts rest on.
    LiveRequest:
      type: object
      required:
      - fit
      properties:
        fit:
          $ref: '#/components/schemas/FitRequest'
          description: As for a fit, without `from` and `to`.
        refit:
          type:
          - string
          - 'null'
          description: A cron expression of five fields, on the network's clock. Without one, there are no scheduled refits.
          example: 0 3 * * *
        window_days:
          type:
          - integer
          - 'null'
          format: int32
          description: Each fit takes this many days, up to the newest reading. The default is 365.
          minimum: 0
      additionalProperties: false
    LiveSummary:
      type: object
      required:
      - name
      - network
      - request
      properties:
        fit:
          type:
          - string
          - 'null'
          format: uuid
          description: The fit in service. Null until the first has succeeded.
        latest_fit:
          type:
          - string
          - 'null'
          format: uuid
          description: The latest attempt, which may still be running.
        latest_status:
          oneOf:
          - $ref: '#/components/schemas/JobStatus'
          - type: 'null'
        name:
          type: string
        network:
          type: string
        next_refit:
          type:
          - string
          - 'null'
          format: date-time
        previous_fit:
          type:
          - string
          - 'null'
          format: uuid
          description: The fit that it replaced.
        refit_error:
          type:
          - string
          - 'null'
          description: Why the latest attempt is not in service.
        request:
          type: object
          description: The request, with its defaults and seed filled in.
    Loss:
      type: string
      enum:
      - crps
      - mse
    Map:
      allOf:
      - $ref: '#/components/schemas/Origin'
      - $ref: '#/components/schemas/Layers'
      - type: object
        required:
        - time
        - unit
        - notes
        - lon
        - lat
        properties:
          lat:
            type: array
            items:
              type: number
              format: double
            description: The cells' centres, from south to north.
          lon:
            type: array
            items:
              type: number
              format: double
            description: The cells' centres, from west to east.
          notes:
            type: array
            items:
              type: string
            description: Guesses that the numbers rest on, such as an interpolated covariate.
          time:
            type: string
          unit:
            type: string
      description: |-
        Each statistic is `ny` rows, from south to north, of `nx` values. Cells outside a boundary are null.
        With `index`, each of its categories adds a layer such as `p_good`.
    ModelFailure:
      type: object
      required:
      - model
      - error
      properties:
        error:
          type: string
        model:
          $ref: '#/components/schemas/ModelKind'
    ModelKind:
      type: string
      enum:
      - multiscale
      - regression
      - gp
      - ar
      - gpp
      - ar1_field
      - rw_field
      - gam
      - stok
      - sis
      - stsis
      - idw
      - persistence
    ModelScores:
      allOf:
      - $ref: '#/components/schemas/Scores'
      - $ref: '#/components/schemas/Quality'
      - type: object
        required:
        - model
        - method
        - converged
        - notes
        properties:
          converged:
            type: boolean
            description: Whether all its fits converged.
          method:
            $ref: '#/components/schemas/ValidationMethod'
          model:
            $ref: '#/components/schemas/ModelKind'
          notes:
            type: array
            items:
              type: string
    ModelSpec:
      type: object
      description: |-
        The options of a fit that concern the model, not the choice of data.

        Requests flatten this into their own fields.
      properties:
        covariance:
          $ref: '#/components/schemas/CovarianceKind'
          default: exponential
        cutoffs:
          type:
          - array
          - 'null'
          items:
            type: number
            format: double
          description: For indicator simulation. By default the readings' 20th, 40th, 60th and 80th percentiles.
          default: null
        engine:
          oneOf:
          - $ref: '#/components/schemas/Engine'
            description: For Bayesian models. By default the size of the network and its share of gaps decide.
          - type: 'null'
          default: null
        extra_cutoffs:
          type: array
          items:
            type: number
            format: double
          description: Added to the cutoffs, such as a legal threshold.
          default: []
        fixed:
          type: object
          description: Parameters pinned at given values, by name.
          default: {}
          additionalProperties:
            type: number
            format: double
          propertyNames:
            type: string
        km_per_step:
          type:
          - number
          - 'null'
          format: double
          description: |-
            For kriging and indicator simulation: the distance that counts as far as one step when
            neighbours are chosen. By default it comes from the variogram.
          default: null
        knots:
          oneOf:
          - $ref: '#/components/schemas/Knots'
            description: For `gpp`. If not given, their number is chosen by cross-validation.
          - type: 'null'
          default: null
        model:
          $ref: '#/components/schemas/ModelKind'
          default: multiscale
        neighbours:
          type:
          - integer
          - 'null'
          description: 'For kriging and indicator simulation: how many of the nearest values inform each target.'
          default: null
          minimum: 0
        priors:
          type: object
          description: Priors in place of the defaults, by parameter name.
          default: {}
          additionalProperties:
            $ref: '#/components/schemas/Prior'
          propertyNames:
            type: string
        realisations_per_path:
          type:
          - integer
          - 'null'
          description: 'For indicator simulation: how many realisations share a random path. The default is 256; the paper''s is 1.'
          default: null
          minimum: 0
        segments:
          oneOf:
          - $ref: '#/components/schemas/Segments'
            description: Stretches of time that each start afresh.
          - type: 'null'
          default: null
        target_ess:
          type: integer
          format: int32
          description: Chains run until every parameter's bulk effective sample size reaches this.
          default: 400
          minimum: 0
        transform:
          $ref: '#/components/schemas/TransformKind'
          default: auto
        variogram:
          oneOf:
          - $ref: '#/components/schemas/VariogramChoice'
            description: For kriging and indicator simulation. By default the best non-separable family is fitted.
          - type: 'null'
          default: null
      additionalProperties: false
    NamedIndex:
      allOf:
      - type: object
        required:
        - title
        - source
        - completeness
        - reference_celsius
        - categories
        - scales
        properties:
          categories:
            type: array
            items:
              $ref: '#/components/schemas/Category'
            description: One for each band, from the cleanest. The last also takes any further bands.
          completeness:
            $ref: '#/components/schemas/Completeness'
            description: Whose rules say when an average is complete.
          from:
            type:
            - string
            - 'null'
            description: The first day in force. An index can be applied to any date.
          numbering:
            oneOf:
            - $ref: '#/components/schemas/Numbering'
              description: Without it, the index is the category's number, counted from 1.
            - type: 'null'
          reference_celsius:
            type: number
            format: double
            description: The temperature at which gases are converted between mass and volume.
          scales:
            type: array
            items:
              $ref: '#/components/schemas/Scale'
          source:
            type: string
          title:
            type: string
          until:
            type:
            - string
            - 'null'
            description: The last day in force.
      - type: object
        required:
        - name
        properties:
          name:
            type: string
    NamedStandard:
      allOf:
      - type: object
        required:
        - title
        - source
        - limits
        properties:
          completeness:
            $ref: '#/components/schemas/Completeness'
          coverage:
            type:
            - number
            - 'null'
            format: double
            description: The share of a year that a station must have measured to show compliance. The default is 0.75.
          from:
            type:
            - string
            - 'null'
            description: The first day in force. A standard can be applied to any year.
          limits:
            type: array
            items:
              $ref: '#/components/schemas/Limit'
          reference_celsius:
            type:
            - number
            - 'null'
            format: double
            description: The temperature at which gases are converted between mass and volume. The default is 20.
          source:
            type: string
          title:
            type: string
          until:
            type:
            - string
            - 'null'
            description: The last day in force.
      - type: object
        required:
        - name
        properties:
          name:
            type: string
    Network:
      type: object
      required:
      - name
      - time_zone
      - public
      properties:
        name:
          type: string
        public:
          type: boolean
          description: Whether its data and results can be read without a key.
        time_zone:
          type: string
          description: Fixes where days begin, and how stamps without an offset are read.
    NetworkDetails:
      allOf:
      - $ref: '#/components/schemas/Network'
      - type: object
        required:
        - variables
        properties:
          variables:
            type: array
            items:
              $ref: '#/components/schemas/Variable'
    NetworkRequest:
      type: object
      required:
      - time_zone
      properties:
        public:
          type: boolean
          description: Whether its data and results can be read without a key.
        time_zone:
          type: string
          description: An offset or an IANA name. It cannot change once there are readings.
          example: Europe/Madrid
      additionalProperties: false
    NewKey:
      allOf:
      - $ref: '#/components/schemas/KeyRecord'
      - type: object
        required:
        - key
        properties:
          key:
            type: string
            description: The secret. It is not stored, so this is the only time that it is shown.
    NotAssessed:
      type: object
      required:
      - limit
      - reason
      properties:
        limit:
          $ref: '#/components/schemas/Limit'
        reason:
          type: string
    Numbering:
      type: object
      required:
      - ends
      - rounding
      properties:
        continues:
          type: boolean
          description: Whether the last band's line goes on past its end.
        ends:
          type: array
          items:
            type: number
            format: double
          description: The index at the upper end of each band.
        rounding:
          $ref: '#/components/schemas/Rounding'
      additionalProperties: false
    Origin:
      allOf:
      - type: object
        description: What a live model adds to its replies.
        properties:
          data_age_steps:
            type: integer
            format: int64
            description: Whole steps that have passed since. The header `hazefield-data-age-seconds` is exact.
          data_through:
            type: string
            description: The newest step with a reading that the reply rests on.
      - type: object
        required:
        - fit
        - converged
        properties:
          converged:
            type: boolean
            description: If false, the chains did not settle and these numbers may be off.
          fit:
            type: string
            format: uuid
    ParameterSummary:
      type: object
      description: One parameter's posterior. `ess` and `rhat` are null where nothing was sampled.
      required:
      - mean
      - sd
      - lower
      - median
      - upper
      properties:
        ess:
          type:
          - number
          - 'null'
          format: double
          description: Rank-normalised bulk effective sample size.
        lower:
          type: number
          format: double
          description: The 2.5% quantile.
        mean:
          type: number
          format: double
        median:
          type: number
          format: double
        rhat:
          type:
          - number
          - 'null'
          format: double
          description: Rank-normalised split R-hat.
        sd:
          type: number
          format: double
        upper:
          type: number
          format: double
          description: The 97.5% quantile.
    PercentileMaps:
      allOf:
      - $ref: '#/components/schemas/SummaryMaps'
      - type: object
        required:
        - percentile
        properties:
          percentile:
            type: number
            format: double
    PeriodGrouping:
      type: string
      enum:
      - month
      - season
      - year
    PeriodMaps:
      type: object
      required:
      - period
      - from
      - to
      - p_every_step
      - se_every_step
      - p_at_least
      - se_at_least
      - p_mean_above
      - se_mean_above
      - expected_steps
      - joint
      - joint_at_least
      - period_mean
      - percentiles
      properties:
        expected_steps:
          type: array
          items:
            type: array
            items:
              type:
              - number
              - 'null'
              format: double
        from:
          type: string
        joint:
          $ref: '#/components/schemas/JointMaps'
          description: For being above at every step.
        joint_at_least:
          $ref: '#/components/schemas/JointMaps'
        p_at_least:
          type: array
          items:
            type: array
            items:
              type:
              - number
              - 'null'
              format: double
          description: Above it at `min_steps` or more.
        p_every_step:
          type: array
          items:
            type: array
            items:
              type:
              - number
              - 'null'
              format: double
          description: Above the threshold at every step.
        p_mean_above:
          type: array
          items:
            type: array
            items:
              type:
              - number
              - 'null'
              format: double
          description: The period's mean is above it.
        percentiles:
          type: array
          items:
            $ref: '#/components/schemas/PercentileMaps'
        period:
          type: string
          description: Such as `all`, `2014-04`, `2014-MAM` or `2014`.
        period_mean:
          $ref: '#/components/schemas/SummaryMaps'
        se_at_least:
          type: array
          items:
            type: array
            items:
              type:
              - number
              - 'null'
              format: double
        se_every_step:
          type: array
          items:
            type: array
            items:
              type:
              - number
              - 'null'
              format: double
        se_mean_above:
          type: array
          items:
            type: array
            items:
              type:
              - number
              - 'null'
              format: double
        to:
          type: string
    Plan:
      type: object
      description: What is compared, and how.
      required:
      - models
      - scheme
      properties:
        models:
          type: array
          items:
            $ref: '#/components/schemas/ModelKind'
        refit:
          type: boolean
          description: 'For `leave_one_station_out`: fit anew for every station, rather than keep one fit''s covariance parameters.'
        scheme:
          $ref: '#/components/schemas/Scheme'
        threshold:
          type:
          - number
          - 'null'
          format: double
          description: For the scores of exceedances. The default is the 90th percentile of all readings.
    Prediction:
      type: object
      required:
      - lon
      - lat
      - time
      - mean
      - sd
      - median
      - lower
      - upper
      properties:
        draws:
          type:
          - array
          - 'null'
          items:
            type: number
            format: float
          description: Present when asked for. In CSV they are the columns `draw_1`, `draw_2` and so on.
        lat:
          type: number
          format: double
        lon:
          type: number
          format: double
        lower:
          type: number
          format: float
        mean:
          type: number
          format: float
        median:
          type: number
          format: float
        p_exceed:
          type:
          - number
          - 'null'
          format: float
          description: Present when a threshold is given.
        sd:
          type: number
          format: float
        station:
          type:
          - string
          - 'null'
          description: Present when any row of the request names one.
        time:
          type: string
        upper:
          type: number
          format: float
    PredictionTarget:
      type: object
      description: A station or a position, and a time. The fit's covariates are further fields.
      required:
      - time
      properties:
        lat:
          type:
          - number
          - 'null'
          format: double
        lon:
          type:
          - number
          - 'null'
          format: double
        station:
          type:
          - string
          - 'null'
        time:
          type: string
    Prior:
      oneOf:
      - type: object
        required:
        - mean
        - sd
        - distribution
        properties:
          distribution:
            type: string
            enum:
            - normal
          mean:
            type: number
            format: double
          sd:
            type: number
            format: double
      - type: object
        required:
        - meanlog
        - sdlog
        - distribution
        properties:
          distribution:
            type: string
            enum:
            - lognormal
          meanlog:
            type: number
            format: double
          sdlog:
            type: number
            format: double
      - type: object
        required:
        - shape
        - rate
        - distribution
        properties:
          distribution:
            type: string
            enum:
            - gamma
          rate:
            type: number
            format: double
          shape:
            type: number
            format: double
      - type: object
        required:
        - shape
        - scale
        - distribution
        properties:
          distribution:
            type: string
            enum:
            - inverse_gamma
          scale:
            type: number
            format: double
          shape:
            type: number
            format: double
      - type: object
        required:
        - lower
        - upper
        - distribution
        properties:
          distribution:
            type: string
            enum:
            - uniform
          lower:
            type: number
            format: double
          upper:
            type: number
            format: double
      - type: object
        required:
        - alpha
        - beta
        - distribution
        properties:
          alpha:
            type: number
            format: double
          beta:
            type: number
            format: double
          distribution:
            type: string
            enum:
            - beta
      description: A proper prior, cut off where the parameter is not valid. Coefficients take only `normal`.
    Problem:
      type: object
      description: Why a request was not carried out.
      required:
      - title
      - status
      - detail
      properties:
        detail:
          type: string
          description: 'The cause: the field or row, the value and the bound.'
        status:
          type: integer
          format: int32
          minimum: 0
        title:
          type: string
          description: The name of the HTTP status.
    Quality:
      type: object
      description: For several stations, the 90th percentile over those with readings at 75% of the steps.
      required:
      - mqi_stations
      properties:
        mqi:
          type:
          - number
          - 'null'
          format: double
        mqi_stations:
          type: integer
          description: How many stations `mqi` rests on.
          minimum: 0
        mqi_year:
          type:
          - number
          - 'null'
          format: double
          description: For the mean, where the readings cover 75% of a year and span no more than one.
        mqo_met:
          type:
          - boolean
          - 'null'
          description: Whether `mqi` is at most 1.
    ReadingRow:
      type: object
      required:
      - station
      - time
      - variable
      - value
      properties:
        duration:
          type:
          - string
          - 'null'
          description: ISO 8601.
        instrument:
          type:
          - string
          - 'null'
          description: Only without `step`, as are the next two.
        station:
          type: string
        status:
          type:
          - string
          - 'null'
          description: '`provisional`, `verified` or `invalid`.'
        time:
          type: string
          description: The start of the interval.
        unit:
          type:
          - string
          - 'null'
        value:
          type: number
          format: double
        variable:
          type: string
    Realisation:
      allOf:
      - $ref: '#/components/schemas/Origin'
      - type: object
        required:
        - unit
        - notes
        - summary
        - time
        - lon
        - lat
        - values
        properties:
          lat:
            type: array
            items:
              type: number
              format: double
            description: The cells' centres, from south to north.
          lon:
            type: array
            items:
              type: number
              format: double
            description: The cells' centres, from west to east.
          notes:
            type: array
            items:
              type: string
            description: Guesses that the numbers rest on, such as an interpolated covariate.
          summary:
            $ref: '#/components/schemas/RealisationSummaries'
          time:
            type: array
            items:
              type: string
          unit:
            type: string
          values:
            type: array
            items:
              type: array
              items:
                type: array
                items:
                  type: number
                  format: float
            description: Indexed by `time`, `lat`, then `lon`.
    RealisationSummaries:
      type: object
      properties:
        data:
          oneOf:
          - $ref: '#/components/schemas/Distribution'
            description: Every reading of the fit within the period. Null if there is none.
          - type: 'null'
        predictive_mean:
          oneOf:
          - $ref: '#/components/schemas/Distribution'
            description: The `mean` maps of the same cells and steps.
          - type: 'null'
        realisation:
          oneOf:
          - $ref: '#/components/schemas/Distribution'
          - type: 'null'
    RecentHours:
      type: string
      description: An average, at each hour, of that hour and those before it.
      enum:
      - nowcast
      - last_8h
    ReliabilityBin:
      type: object
      required:
      - n
      - predicted
      - observed
      properties:
        n:
          type: integer
          minimum: 0
        observed:
          type: number
          format: double
          description: The share of readings above the threshold.
        predicted:
          type: number
          format: double
          description: The mean of `p_exceed`.
    Rounding:
      type: string
      enum:
      - nearest
      - up
    Scale:
      type: object
      description: One pollutant's bands.
      required:
      - pollutant
      - averaging
      - ends
      properties:
        above:
          type: number
          format: double
        averaging:
          type: array
          items:
            $ref: '#/components/schemas/IndexAveraging'
          description: The averages that it applies to.
        ends:
          type: array
          items:
            type: number
            format: double
          description: The highest concentration in each band.
        pollutant:
          type: string
        skip:
          type: integer
          description: How many of the first bands it lacks. It then applies only to concentrations over `above`.
          minimum: 0
        truncate:
          type:
          - number
          - 'null'
          format: double
          description: Concentrations are cut down to a multiple of this, and each band begins one such step above the last.
        unit:
          type: string
      additionalProperties: false
    Scheme:
      oneOf:
      - type: object
        description: These stations are predicted from the others.
        required:
        - stations
        - kind
        properties:
          kind:
            type: string
            enum:
            - holdout
          stations:
            type: array
            items:
              type: string
      - type: object
        required:
        - kind
        properties:
          kind:
            type: string
            enum:
            - leave_one_station_out
      - type: object
        description: Stations are dealt into folds at random.
        required:
        - kind
        properties:
          folds:
            type: integer
            minimum: 0
          kind:
            type: string
            enum:
            - k_fold
      - type: object
        description: Each fold is a compact region.
        required:
        - kind
        properties:
          folds:
            type: integer
            minimum: 0
          kind:
            type: string
            enum:
            - spatial_blocks
      - type: object
        description: Parameters are fitted before `from`. Each later reading is forecast from 1 to `horizon` steps ahead.
        required:
        - from
        - kind
        properties:
          from:
            type: string
          horizon:
            type: integer
            minimum: 0
          kind:
            type: string
            enum:
            - forecast
    Scope:
      type: string
      description: What a key may do. `admin` includes the others, which include nothing else.
      enum:
      - read
      - write
      - compute
      - admin
    Scores:
      type: object
      required:
      - n
      - mse
      - rmse
      - mae
      - bias
      - crps
      - coverage_50
      - coverage_90
      - coverage_95
      - width_50
      - width_90
      - width_95
      - accuracy_rmse
      - brier
      - hits
      - misses
      - false_alarms
      - correct_negatives
      - pit_histogram
      - accuracy_plot
      - reliability
      properties:
        accuracy_plot:
          type: array
          items:
            $ref: '#/components/schemas/AccuracyPoint'
        accuracy_rmse:
          type: number
          format: double
          description: The root mean square of `share_above` minus `p` in `accuracy_plot`.
        bias:
          type: number
          format: double
          description: The mean of prediction minus reading.
        brier:
          type: number
          format: double
        brier_skill:
          type:
          - number
          - 'null'
          format: double
          description: Against always giving the observed share of exceedances.
        correct_negatives:
          type: integer
          minimum: 0
        coverage_50:
          type: number
          format: double
        coverage_90:
          type: number
          format: double
        coverage_95:
          type: number
          format: double
        crps:
          type: number
          format: double
        false_alarm_ratio:
          type:
          - number
          - 'null'
          format: double
          description: The share of alarms that were false.
        false_alarms:
          type: integer
          minimum: 0
        hit_rate:
          type:
          - number
          - 'null'
          format: double
        hits:
          type: integer
          minimum: 0
        mae:
          type: number
          format: double
        mape:
          type:
          - number
          - 'null'
          format: double
          description: In percent, over the readings that are not zero.
        misses:
          type: integer
          minimum: 0
        mse:
          type: number
          format: double
        n:
          type: integer
          minimum: 0
        pit_histogram:
          type: array
          items:
            type: integer
            minimum: 0
          description: Counts in ten equal bins.
        rbias:
          type:
          - number
          - 'null'
          format: double
        reliability:
          type: array
          items:
            $ref: '#/components/schemas/ReliabilityBin'
          description: Those of ten equal bins of `p_exceed` that are not empty.
        rmse:
          type: number
          format: double
        rmsep:
          type:
          - number
          - 'null'
          format: double
        width_50:
          type: number
          format: double
        width_90:
          type: number
          format: double
        width_95:
          type: number
          format: double
    SegmentPeriod:
      type: string
      enum:
      - year
    Segments:
      oneOf:
      - $ref: '#/components/schemas/SegmentPeriod'
      - type: array
        items:
          type: string
      description: '`"year"`, or the date on which each segment begins.'
    SimulatedReading:
      type: object
      required:
      - station
      - time
      properties:
        station:
          type: string
        time:
          type: string
      additionalProperties:
        type: number
        format: double
        description: One field, named for the pollutant.
    SimulatedStation:
      type: object
      required:
      - station
      - lon
      - lat
      properties:
        lat:
          type: number
          format: double
        lon:
          type: number
          format: double
        station:
          type: string
      additionalProperties: false
    Simulation:
      allOf:
      - $ref: '#/components/schemas/Job'
      - type: object
        description: What a simulation that succeeded adds to its job.
        properties:
          from:
            type: string
            description: The first step.
          notes:
            type: array
            items:
              type: string
          readings:
            type: integer
            minimum: 0
          seed:
            type: integer
            format: int64
            minimum: 0
          stations:
            type: integer
            minimum: 0
          to:
            type: string
            description: The last step.
          unit:
            type: string
    SimulationRequest:
      type: object
      required:
      - model
      - parameters
      - steps
      properties:
        bbox:
          type:
          - array
          - 'null'
          items:
            type: number
            format: double
          description: West, south, east, north.
        covariance:
          $ref: '#/components/schemas/CovarianceKind'
        from:
          type: string
          description: 'The first step: 2020-01-01 unless given.'
        gap_share:
          type: number
          format: double
          description: The chance that each reading is left out.
        model:
          $ref: '#/components/schemas/FieldKind'
        parameters:
          $ref: '#/components/schemas/FieldParameters'
        pollutant:
          type: string
          description: 'The name of the readings'' column: `pm10` unless given.'
        seed:
          type:
          - integer
          - 'null'
          format: int64
          description: The same request and seed give the same numbers. Without one, a seed is drawn and reported.
          minimum: 0
        sites:
          type:
          - integer
          - 'null'
          description: How many sites to scatter over `bbox`.
          minimum: 0
        stations:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/SimulatedStation'
          description: Given sites, instead of `sites` and `bbox`.
        step:
          $ref: '#/components/schemas/Step'
        steps:
          type: integer
          minimum: 0
        time_zone:
          type: string
          description: UTC unless given.
        transform:
          $ref: '#/components/schemas/TransformKind'
          description: 'The scale of the field: `none` (the default), `sqrt` or `log`.'
      additionalProperties: false
    SimulationResult:
      type: object
      description: What a simulation that succeeded adds to its job.
      required:
      - seed
      - unit
      - from
      - to
      - stations
      - readings
      - notes
      properties:
        from:
          type: string
          description: The first step.
        notes:
          type: array
          items:
            type: string
        readings:
          type: integer
          minimum: 0
        seed:
          type: integer
          format: int64
          minimum: 0
        stations:
          type: integer
          minimum: 0
        to:
          type: string
          description: The last step.
        unit:
          type: string
    Spread:
      type: object
      required:
      - mean
      - sd
      - lower
      - median
      - upper
      properties:
        lower:
          type: number
          format: double
        mean:
          type: number
          format: double
        median:
          type: number
          format: double
        sd:
          type: number
          format: double
        upper:
          type: number
          format: double
    Stamps:
      type: string
      description: Which end of its interval a time marks.
      enum:
      - start
      - end
    Standard:
      type: object
      required:
      - title
      - source
      - limits
      properties:
        completeness:
          $ref: '#/components/schemas/Completeness'
        coverage:
          type:
          - number
          - 'null'
          format: double
          description: The share of a year that a station must have measured to show compliance. The default is 0.75.
        from:
          type:
          - string
          - 'null'
          description: The first day in force. A standard can be applied to any year.
        limits:
          type: array
          items:
            $ref: '#/components/schemas/Limit'
        reference_celsius:
          type:
          - number
          - 'null'
          format: double
          description: The temperature at which gases are converted between mass and volume. The default is 20.
        source:
          type: string
        title:
          type: string
        until:
          type:
          - string
          - 'null'
          description: The last day in force.
      additionalProperties: false
    StandardReport:
      type: object
      required:
      - name
      - title
      - source
      - limits
      - not_assessed
      properties:
        from:
          type:
          - string
          - 'null'
        limits:
          type: array
          items:
            $ref: '#/components/schemas/LimitMaps'
        name:
          type: string
        not_assessed:
          type: array
          items:
            $ref: '#/components/schemas/NotAssessed'
          description: The pollutant's limits that this fit's step or this period cannot judge.
        source:
          type: string
        title:
          type: string
        until:
          type:
          - string
          - 'null'
    StationCoverage:
      type: object
      required:
      - station
      - percent
      properties:
        percent:
          type: array
          items:
            type: integer
            format: int32
            minimum: 0
          description: How much of each step the valid readings cover, by the station's most complete instrument.
        station:
          type: string
    StationEpisodes:
      allOf:
      - $ref: '#/components/schemas/EpisodeCounts'
      - $ref: '#/components/schemas/EpisodePosterior'
    StationReport:
      allOf:
      - $ref: '#/components/schemas/Counts'
      - type: object
        required:
        - dry_run
        properties:
          dry_run:
            type: boolean
          notes:
            type: array
            items:
              type: string
            description: Sheets or columns of the file that were not read.
    StationRow:
      type: object
      description: A station. Its attributes stand beside these fields.
      required:
      - station
      properties:
        lat:
          type:
          - number
          - 'null'
          format: double
        lon:
          type:
          - number
          - 'null'
          format: double
        station:
          type: string
    Step:
      type: string
      description: The length of one time step, and whether its value is a mean or a maximum.
      enum:
      - hour
      - day
      - daily_max_8h
      - daily_max_hour
      - month
      - year
    StepReport:
      allOf:
      - $ref: '#/components/schemas/Joint'
      - type: object
        required:
        - time
        properties:
          time:
            type: string
    Stop:
      type: object
      required:
      - value
      - colour
      properties:
        colour:
          type: string
          example: '#fcfdbf'
        label:
          type:
          - string
          - 'null'
          description: A category's name.
        value:
          type: number
          format: double
          description: For a category, the value above which it begins.
    SummaryMaps:
      type: object
      required:
      - mean
      - sd
      - lower
      - median
      - upper
      properties:
        lower:
          type: array
          items:
            type: array
            items:
              type:
              - number
              - 'null'
              format: double
        mean:
          type: array
          items:
            type: array
            items:
              type:
              - number
              - 'null'
              format: double
        median:
          type: array
          items:
            type: array
            items:
              type:
              - number
              - 'null'
              format: double
        sd:
          type: array
          items:
            type: array
            items:
              type:
              - number
              - 'null'
              format: double
        upper:
          type: array
          items:
            type: array
            items:
              type:
              - number
              - 'null'
              format: double
    Surface:
      type: object
      description: What a surface was understood to hold.
      required:
      - name
      - nodes
      - bbox
      - times
      - missing
      - min
      - max
      properties:
        bbox:
          type: array
          items:
            type: number
            format: double
          description: West, south, east and north of the nodes.
        from:
          type:
          - string
          - 'null'
          description: The start of the first time.
        grid:
          type:
          - array
          - 'null'
          items:
            type: integer
            minimum: 0
          description: Columns and rows, or null for scattered points.
        max:
          type: number
          format: float
        min:
          type: number
          format: float
        missing:
          type: integer
          description: Nodes and times without a value.
          minimum: 0
        name:
          type: string
        nodes:
          type: integer
          minimum: 0
        step_hours:
          type:
          - number
          - 'null'
          format: double
          description: How long the first time lasts.
        times:
          type: integer
          description: How many times it has. A static surface has none.
          minimum: 0
        to:
          type:
          - string
          - 'null'
          description: The start of the last time.
        unit:
          type:
          - string
          - 'null'
          description: As its heading or band states it, or else as the surface that it replaced had it.
    SurfaceReport:
      type: object
      required:
      - dry_run
      - surfaces
      - replaced
      properties:
        dry_run:
          type: boolean
        replaced:
          type: array
          items:
            type: string
          description: The names that had a surface before.
        surfaces:
          type: array
          items:
            $ref: '#/components/schemas/Surface'
    Suspect:
      type: object
      required:
      - station
      - reason
      - offset
      - scatter
      - z
      properties:
        offset:
          type: number
          format: double
          description: The mean of reading minus prediction.
        reason:
          $ref: '#/components/schemas/Disagreement'
        scatter:
          type: number
          format: double
          description: The standard deviation of reading minus prediction.
        station:
          type: string
        z:
          type: number
          format: double
          description: How many robust standard deviations it lies from the other stations.
    Table_Draw:
      type: object
      description: A page of a table.
      required:
      - rows
      properties:
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page, or null on the last.
        rows:
          type: array
          items:
            type: object
            required:
            - chain
            - draw
            properties:
              chain:
                type: integer
                format: int32
                description: Counted from 1, as is `draw`.
                minimum: 0
              draw:
                type: integer
                format: int32
                minimum: 0
            additionalProperties:
              type: number
              format: double
        unit:
          type:
          - string
          - 'null'
          description: The unit of the values, where they share one.
    Table_Exposure:
      type: object
      description: A page of a table.
      required:
      - rows
      properties:
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page, or null on the last.
        rows:
          type: array
          items:
            type: object
            required:
            - id
            - from
            - to
            - steps
            - mean
            - sd
            - median
            - lower
            - upper
            - se
            - realisations
            properties:
              draws:
                type:
                - array
                - 'null'
                items:
                  type: number
                  format: float
                description: Present when asked for. In CSV they are the columns `draw_1`, `draw_2` and so on.
              from:
                type: string
              history_mean:
                type:
                - number
                - 'null'
                format: float
                description: The time-weighted mean over all rows with this id. Absent with `by=id`, as is `history_sd`.
              history_sd:
                type:
                - number
                - 'null'
                format: float
              id:
                type: string
              lower:
                type: number
                format: float
              mean:
                type: number
                format: float
              median:
                type: number
                format: float
              realisations:
                type: integer
                minimum: 0
              sd:
                type: number
                format: float
              se:
                type: number
                format: float
                description: The Monte Carlo standard error of `mean`.
              steps:
                type: integer
                format: int64
                description: The days or hours averaged.
              to:
                type: string
              upper:
                type: number
                format: float
        unit:
          type:
          - string
          - 'null'
          description: The unit of the values, where they share one.
    Table_GroupScores:
      type: object
      description: A page of a table.
      required:
      - rows
      properties:
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page, or null on the last.
        rows:
          type: array
          items:
            allOf:
            - $ref: '#/components/schemas/Scores'
            - $ref: '#/components/schemas/Quality'
            - type: object
              required:
              - model
              properties:
                lead:
                  type:
                  - integer
                  - 'null'
                  minimum: 0
                model:
                  $ref: '#/components/schemas/ModelKind'
                month:
                  type:
                  - string
                  - 'null'
                  description: As `2005-01`.
                station:
                  type:
                  - string
                  - 'null'
            description: One model's scores at one station, in one month or at one lead.
        unit:
          type:
          - string
          - 'null'
          description: The unit of the values, where they share one.
    Table_HeldOutPrediction:
      type: object
      description: A page of a table.
      required:
      - rows
      properties:
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page, or null on the last.
        rows:
          type: array
          items:
            type: object
            required:
            - model
            - station
            - time
            - lead
            - observed
            - mean
            - sd
            - median
            - lower
            - upper
            - p_exceed
            - pit
            - crps
            properties:
              crps:
                type: number
                format: float
              lead:
                type: integer
                format: int32
                description: How many steps ahead it was forecast, or 0 where the station was held out.
                minimum: 0
              lower:
                type: number
                format: float
                description: With `upper`, the central 95% interval.
              mean:
                type: number
                format: float
              median:
                type: number
                format: float
              model:
                $ref: '#/components/schemas/ModelKind'
              observed:
                type: number
                format: double
              p_exceed:
                type: number
                format: float
              pit:
                type: number
                format: float
                description: The predictive probability of a value at or below the reading.
              sd:
                type: number
                format: float
              station:
                type: string
              time:
                type: string
              upper:
                type: number
                format: float
        unit:
          type:
          - string
          - 'null'
          description: The unit of the values, where they share one.
    Table_HistoryRow:
      type: object
      description: A page of a table.
      required:
      - rows
      properties:
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page, or null on the last.
        rows:
          type: array
          items:
            type: object
            required:
            - station
            - time
            - variable
            - value
            - duration
            - status
            - upload
            - replaced_by
            - replaced_at
            properties:
              duration:
                type: string
              instrument:
                type:
                - string
                - 'null'
              reason:
                type:
                - string
                - 'null'
                description: Why it was invalidated.
              replaced_at:
                type: string
              replaced_by:
                type: integer
                format: int32
                description: The upload or invalidation that ended it.
              station:
                type: string
              status:
                type: string
              time:
                type: string
                description: The start of the interval.
              unit:
                type:
                - string
                - 'null'
              upload:
                type: integer
                format: int32
                description: The upload that brought this value.
              value:
                type: number
                format: double
              variable:
                type: string
        unit:
          type:
          - string
          - 'null'
          description: The unit of the values, where they share one.
    Table_IndexRow:
      type: object
      description: A page of a table.
      required:
      - rows
      properties:
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page, or null on the last.
        rows:
          type: array
          items:
            type: object
            required:
            - station
            - time
            - value
            - category
            - colour
            - pollutant
            - averaging
            - concentration
            - unit
            properties:
              averaging:
                type: string
                description: The average that was rated.
              category:
                type: string
              colour:
                type: string
              concentration:
                type: number
                format: double
                description: That average in the index's unit, after any truncation.
              pollutant:
                type: string
              pollutants:
                type:
                - integer
                - 'null'
                description: 'Only with `overall`: how many pollutants had a value.'
                minimum: 0
              station:
                type: string
              time:
                type: string
                description: The start of the day or hour.
              unit:
                type: string
              value:
                type: integer
                format: int64
        unit:
          type:
          - string
          - 'null'
          description: The unit of the values, where they share one.
    Table_Job:
      type: object
      description: A page of a table.
      required:
      - rows
      properties:
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page, or null on the last.
        rows:
          type: array
          items:
            type: object
            description: What every job reports, whatever it computes.
            required:
            - id
            - status
            - progress
            - request
            - created_at
            properties:
              created_at:
                type: string
                format: date-time
              error:
                type:
                - string
                - 'null'
                description: Why the job failed.
              finished_at:
                type:
                - string
                - 'null'
                format: date-time
              id:
                type: string
                format: uuid
              network:
                type:
                - string
                - 'null'
                description: Null for a simulation.
              progress:
                type: number
                format: double
                description: From 0 to 1.
              request:
                type: object
                description: The request, with its defaults and seed filled in.
              started_at:
                type:
                - string
                - 'null'
                format: date-time
              status:
                $ref: '#/components/schemas/JobStatus'
        unit:
          type:
          - string
          - 'null'
          description: The unit of the values, where they share one.
    Table_KeyRecord:
      type: object
      description: A page of a table.
      required:
      - rows
      properties:
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page, or null on the last.
        rows:
          type: array
          items:
            type: object
            required:
            - id
            - name
            - scopes
            - created_at
            properties:
              created_at:
                type: string
                format: date-time
              expires_at:
                type:
                - string
                - 'null'
                format: date-time
              id:
                type: string
                format: uuid
              name:
                type: string
              networks:
                type:
                - array
                - 'null'
                items:
                  type: string
                description: Null for every network. Deleted ones are left out.
              revoked_at:
                type:
                - string
                - 'null'
                format: date-time
              scopes:
                type: array
                items:
                  $ref: '#/components/schemas/Scope'
        unit:
          type:
          - string
          - 'null'
          description: The unit of the values, where they share one.
    Table_ListedFit:
      type: object
      description: A page of a table.
      required:
      - rows
      properties:
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page, or null on the last.
        rows:
          type: array
          items:
            allOf:
            - $ref: '#/components/schemas/Job'
            - type: object
              properties:
                converged:
                  type: boolean
                  description: Present once the fit has succeeded.
        unit:
          type:
          - string
          - 'null'
          description: The unit of the values, where they share one.
    Table_LiveSummary:
      type: object
      description: A page of a table.
      required:
      - rows
      properties:
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page, or null on the last.
        rows:
          type: array
          items:
            type: object
            required:
            - name
            - network
            - request
            properties:
              fit:
                type:
                - string
                - 'null'
                format: uuid
                description: The fit in service. Null until the first has succeeded.
              latest_fit:
                type:
                - string
                - 'null'
                format: uuid
                description: The latest attempt, which may still be running.
              latest_status:
                oneOf:
                - $ref: '#/components/schemas/JobStatus'
                - type: 'null'
              name:
                type: string
              network:
                type: string
              next_refit:
                type:
                - string
                - 'null'
                format: date-time
              previous_fit:
                type:
                - string
                - 'null'
                format: uuid
                description: The fit that it replaced.
              refit_error:
                type:
                - string
                - 'null'
                description: Why the latest attempt is not in service.
              request:
                type: object
                description: The request, with its defaults and seed filled in.
        unit:
          type:
          - string
          - 'null'
          description: The unit of the values, where they share one.
    Table_NamedIndex:
      type: object
      description: A page of a table.
      required:
      - rows
      properties:
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page, or null on the last.
        rows:
          type: array
          items:
            allOf:
            - type: object
              required:
              - title
              - source
              - completeness
              - reference_celsius
              - categories
              - scales
              properties:
                categories:
                  type: array
                  items:
                    $ref: '#/components/schemas/Category'
                  description: One for each band, from the cleanest. The last also takes any further bands.
                completeness:
                  $ref: '#/components/schemas/Completeness'
                  description: Whose rules say when an average is complete.
                from:
                  type:
                  - string
                  - 'null'
                  description: The first day in force. An index can be applied to any date.
                numbering:
                  oneOf:
                  - $ref: '#/components/schemas/Numbering'
                    description: Without it, the index is the category's number, counted from 1.
                  - type: 'null'
                reference_celsius:
                  type: number
                  format: double
                  description: The temperature at which gases are converted between mass and volume.
                scales:
                  type: array
                  items:
                    $ref: '#/components/schemas/Scale'
                source:
                  type: string
                title:
                  type: string
                until:
                  type:
                  - string
                  - 'null'
                  description: The last day in force.
            - type: object
              required:
              - name
              properties:
                name:
                  type: string
        unit:
          type:
          - string
          - 'null'
          description: The unit of the values, where they share one.
    Table_NamedStandard:
      type: object
      description: A page of a table.
      required:
      - rows
      properties:
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page, or null on the last.
        rows:
          type: array
          items:
            allOf:
            - type: object
              required:
              - title
              - source
              - limits
              properties:
                completeness:
                  $ref: '#/components/schemas/Completeness'
                coverage:
                  type:
                  - number
                  - 'null'
                  format: double
                  description: The share of a year that a station must have measured to show compliance. The default is 0.75.
                from:
                  type:
                  - string
                  - 'null'
                  description: The first day in force. A standard can be applied to any year.
                limits:
                  type: array
                  items:
                    $ref: '#/components/schemas/Limit'
                reference_celsius:
                  type:
                  - number
                  - 'null'
                  format: double
                  description: The temperature at which gases are converted between mass and volume. The default is 20.
                source:
                  type: string
                title:
                  type: string
                until:
                  type:
                  - string
                  - 'null'
                  description: The last day in force.
            - type: object
              required:
              - name
              properties:
                name:
                  type: string
        unit:
          type:
          - string
          - 'null'
          description: The unit of the values, where they share one.
    Table_Network:
      type: object
      description: A page of a table.
      required:
      - rows
      properties:
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page, or null on the last.
        rows:
          type: array
          items:
            type: object
            required:
            - name
            - time_zone
            - public
            properties:
              name:
                type: string
              public:
                type: boolean
                description: Whether its data and results can be read without a key.
              time_zone:
                type: string
                description: Fixes where days begin, and how stamps without an offset are read.
        unit:
          type:
          - string
          - 'null'
          description: The unit of the values, where they share one.
    Table_Prediction:
      type: object
      description: A page of a table.
      required:
      - rows
      properties:
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page, or null on the last.
        rows:
          type: array
          items:
            type: object
            required:
            - lon
            - lat
            - time
            - mean
            - sd
            - median
            - lower
            - upper
            properties:
              draws:
                type:
                - array
                - 'null'
                items:
                  type: number
                  format: float
                description: Present when asked for. In CSV they are the columns `draw_1`, `draw_2` and so on.
              lat:
                type: number
                format: double
              lon:
                type: number
                format: double
              lower:
                type: number
                format: float
              mean:
                type: number
                format: float
              median:
                type: number
                format: float
              p_exceed:
                type:
                - number
                - 'null'
                format: float
                description: Present when a threshold is given.
              sd:
                type: number
                format: float
              station:
                type:
                - string
                - 'null'
                description: Present when any row of the request names one.
              time:
                type: string
              upper:
                type: number
                format: float
        unit:
          type:
          - string
          - 'null'
          description: The unit of the values, where they share one.
    Table_ReadingRow:
      type: object
      description: A page of a table.
      required:
      - rows
      properties:
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page, or null on the last.
        rows:
          type: array
          items:
            type: object
            required:
            - station
            - time
            - variable
            - value
            properties:
              duration:
                type:
                - string
                - 'null'
                description: ISO 8601.
              instrument:
                type:
                - string
                - 'null'
                description: Only without `step`, as are the next two.
              station:
                type: string
              status:
                type:
                - string
                - 'null'
                description: '`provisional`, `verified` or `invalid`.'
              time:
                type: string
                description: The start of the interval.
              unit:
                type:
                - string
                - 'null'
              value:
                type: number
                format: double
              variable:
                type: string
        unit:
          type:
          - string
          - 'null'
          description: The unit of the values, where they share one.
    Table_SimulatedReading:
      type: object
      description: A page of a table.
      required:
      - rows
      properties:
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page, or null on the last.
        rows:
          type: array
          items:
            type: object
            required:
            - station
            - time
            properties:
              station:
                type: string
              time:
                type: string
            additionalProperties:
              type: number
              format: double
              description: One field, named for the pollutant.
        unit:
          type:
          - string
          - 'null'
          description: The unit of the values, where they share one.
    Table_SimulatedStation:
      type: object
      description: A page of a table.
      required:
      - rows
      properties:
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page, or null on the last.
        rows:
          type: array
          items:
            type: object
            required:
            - station
            - lon
            - lat
            properties:
              lat:
                type: number
                format: double
              lon:
                type: number
                format: double
              station:
                type: string
            additionalProperties: false
        unit:
          type:
          - string
          - 'null'
          description: The unit of the values, where they share one.
    Table_StationRow:
      type: object
      description: A page of a table.
      required:
      - rows
      properties:
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page, or null on the last.
        rows:
          type: array
          items:
            type: object
            description: A station. Its attributes stand beside these fields.
            required:
            - station
            properties:
              lat:
                type:
                - number
                - 'null'
                format: double
              lon:
                type:
                - number
                - 'null'
                format: double
              station:
                type: string
        unit:
          type:
          - string
          - 'null'
          description: The unit of the values, where they share one.
    Table_Surface:
      type: object
      description: A page of a table.
      required:
      - rows
      properties:
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page, or null on the last.
        rows:
          type: array
          items:
            type: object
            description: What a surface was understood to hold.
            required:
            - name
            - nodes
            - bbox
            - times
            - missing
            - min
            - max
            properties:
              bbox:
                type: array
                items:
                  type: number
                  format: double
                description: West, south, east and north of the nodes.
              from:
                type:
                - string
                - 'null'
                description: The start of the first time.
              grid:
                type:
                - array
                - 'null'
                items:
                  type: integer
                  minimum: 0
                description: Columns and rows, or null for scattered points.
              max:
                type: number
                format: float
              min:
                type: number
                format: float
              missing:
                type: integer
                description: Nodes and times without a value.
                minimum: 0
              name:
                type: string
              nodes:
                type: integer
                minimum: 0
              step_hours:
                type:
                - number
                - 'null'
                format: double
                description: How long the first time lasts.
              times:
                type: integer
                description: How many times it has. A static surface has none.
                minimum: 0
              to:
                type:
                - string
                - 'null'
                description: The start of the last time.
              unit:
                type:
                - string
                - 'null'
                description: As its heading or band states it, or else as the surface that it replaced had it.
        unit:
          type:
          - string
          - 'null'
          description: The unit of the values, where they share one.
    Table_UploadRecord:
      type: object
      description: A page of a table.
      required:
      - rows
      properties:
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page, or null on the last.
        rows:
          type: array
          items:
            type: object
            description: An upload of readings, or an invalidation.
            required:
            - upload
            - received
            - report
            properties:
              reason:
                type:
                - string
                - 'null'
                description: Why readings were invalidated. Null for a file.
              received:
                type: string
                format: date-time
              report:
                type: object
                description: The reply that it got.
              undone:
                type:
                - string
                - 'null'
                format: date-time
              upload:
                type: integer
                format: int32
        unit:
          type:
          - string
          - 'null'
          description: The unit of the values, where they share one.
    TileJson:
      allOf:
      - $ref: '#/components/schemas/Origin'
      - type: object
        required:
        - tilejson
        - name
        - tiles
        - minzoom
        - maxzoom
        - bounds
        - center
        - time
        - legend
        properties:
          bounds:
            type: array
            items:
              type: number
              format: double
            description: The domain's west, south, east and north. East is above 180 when the domain crosses that meridian.
          center:
            type: array
            items:
              type: number
              format: double
            description: The longitude, latitude and zoom at which the domain fills a screen.
          legend:
            $ref: '#/components/schemas/Legend'
          maxzoom:
            type: integer
            format: int32
            minimum: 0
          minzoom:
            type: integer
            format: int32
            minimum: 0
          name:
            type: string
          tilejson:
            type: string
          tiles:
            type: array
            items:
              type: string
            description: One URL. It fixes the date and the scale, so that its tiles always match this legend.
          time:
            type: string
      description: TileJSON 3.0.0, with the legend beside it.
    TransformKind:
      type: string
      description: The scale on which readings are modelled.
      enum:
      - auto
      - none
      - sqrt
      - log
    Understood:
      type: object
      required:
      - source
      - clock
      - new_stations
      - invalid
      - skipped_because
      - columns
      - units
      - stamps
      - durations
      - notes
      properties:
        clock:
          type: string
          description: The zone in which times without an offset were read.
        columns:
          type: object
          description: What each heading was taken to mean. Null for a column that was passed over.
          additionalProperties:
            type:
            - string
            - 'null'
          propertyNames:
            type: string
        durations:
          type: array
          items:
            type: string
          description: How long the readings last, in ISO 8601.
          uniqueItems: true
        from:
          type:
          - string
          - 'null'
          description: The start of the first reading.
        invalid:
          type: integer
          description: How many readings the file flags as invalid. They are kept, but not used.
          minimum: 0
        new_stations:
          type: integer
          description: How many stations the network did not have.
          minimum: 0
        notes:
          type: array
          items:
            type: string
          description: Assumptions made and conversions applied.
          uniqueItems: true
        skipped_because:
          type: object
          description: How many values were not stored, by reason.
          additionalProperties:
            type: integer
            minimum: 0
          propertyNames:
            type: string
        source:
          type: string
          description: The agency whose export this is, `column_per_station`, `column_per_hour` or `plain`.
        stamps:
          $ref: '#/components/schemas/Stamps'
        to:
          type:
          - string
          - 'null'
          description: The start of the last reading.
        units:
          type: object
          description: Each variable's stored unit.
          additionalProperties:
            type:
            - string
            - 'null'
          propertyNames:
            type: string
    UndoReport:
      type: object
      description: What undoing did to the readings that the upload had set.
      required:
      - removed
      - restored
      - unchanged
      properties:
        removed:
          type: integer
          format: int64
          description: No other upload had sent them.
          minimum: 0
        restored:
          type: integer
          format: int64
          description: They now hold what another upload sent.
          minimum: 0
        unchanged:
          type: integer
          format: int64
          description: A later upload had replaced them, and still stands.
          minimum: 0
    UploadRecord:
      type: object
      description: An upload of readings, or an invalidation.
      required:
      - upload
      - received
      - report
      properties:
        reason:
          type:
          - string
          - 'null'
          description: Why readings were invalidated. Null for a file.
        received:
          type: string
          format: date-time
        report:
          type: object
          description: The reply that it got.
        undone:
          type:
          - string
          - 'null'
          format: date-time
        upload:
          type: integer
          format: int32
    UploadReport:
      allOf:
      - $ref: '#/components/schemas/Counts'
      - $ref: '#/components/schemas/Understood'
      - type: object
        required:
        - dry_run
        properties:
          dry_run:
            type: boolean
          upload:
            type:
            - integer
            - 'null'
            format: int32
            description: The upload's number. Null if nothing was stored.
      description: What an upload of readings did.
    Validation:
      anyOf:
      - $ref: '#/components/schemas/FinishedValidation'
      - $ref: '#/components/schemas/Job'
    ValidationMethod:
      type: string
      enum:
      - refitted
      - kept_parameters
    ValidationReport:
      type: object
      required:
      - seed
      - unit
      - threshold
      - folds
      - scores
      - failures
      - ranking
      - comparisons
      - notes
      properties:
        comparisons:
          type: array
          items:
            $ref: '#/components/schemas/Comparison'
        failures:
          type: array
          items:
            $ref: '#/components/schemas/ModelFailure'
        fairmode:
          oneOf:
          - $ref: '#/components/schemas/Fairmode'
            description: Null where FAIRMODE has no parameters for the pollutant, step and unit.
          - type: 'null'
        folds:
          type: array
          items:
            type: array
            items:
              type: string
          description: The stations held out in each fold. Empty for forecasts.
        notes:
          type: array
          items:
            type: string
        ranking:
          type: array
          items:
            $ref: '#/components/schemas/ModelKind'
          description: By CRPS, best first.
        scores:
          type: array
          items:
            $ref: '#/components/schemas/ModelScores'
          description: A row for each model that succeeded, in the order of the request.
        seed:
          type: integer
          format: int64
          minimum: 0
        suspect_stations:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/Suspect'
          description: By the best model's errors. Null for forecasts, and with under 5 held-out stations of 10 readings.
        threshold:
          type: number
          format: double
          description: What `brier`, `reliability` and the counts of hits refer to.
        unit:
          type: string
    ValidationRequest:
      type: object
      required:
      - network
      - pollutant
      - models
      - scheme
      properties:
        completeness:
          $ref: '#/components/schemas/Completeness'
        covariance:
          $ref: '#/components/schemas/CovarianceKind'
          default: exponential
        covariates:
          type: array
          items:
            type: string
          description: Numeric station attributes, other variables of the network, or its surfaces.
        cutoffs:
          type:
          - array
          - 'null'
          items:
            type: number
            format: double
          description: For indicator simulation. By default the readings' 20th, 40th, 60th and 80th percentiles.
          default: null
        engine:
          oneOf:
          - $ref: '#/components/schemas/Engine'
            description: For Bayesian models. By default the size of the network and its share of gaps decide.
          - type: 'null'
          default: null
        exclude_stations:
          type: array
          items:
            type: string
        extra_cutoffs:
          type: array
          items:
            type: number
            format: double
          description: Added to the cutoffs, such as a legal threshold.
          default: []
        fixed:
          type: object
          description: Parameters pinned at given values, by name.
          default: {}
          additionalProperties:
            type: number
            format: double
          propertyNames:
            type: string
        from:
          type:
          - string
          - 'null'
          description: The first date or time. The default is the first reading.
        km_per_step:
          type:
          - number
          - 'null'
          format: double
          description: |-
            For kriging and indicator simulation: the distance that counts as far as one step when
            neighbours are chosen. By default it comes from the variogram.
          default: null
        knots:
          oneOf:
          - $ref: '#/components/schemas/Knots'
            description: For `gpp`. If not given, their number is chosen by cross-validation.
          - type: 'null'
          default: null
        models:
          type: array
          items:
            $ref: '#/components/schemas/ModelKind'
        neighbours:
          type:
          - integer
          - 'null'
          description: 'For kriging and indicator simulation: how many of the nearest values inform each target.'
          default: null
          minimum: 0
        network:
          type: string
        pollutant:
          type: string
          description: Any variable of the network, such as `pm10`.
        priors:
          type: object
          description: Priors in place of the defaults, by parameter name.
          default: {}
          additionalProperties:
            $ref: '#/components/schemas/Prior'
          propertyNames:
            type: string
        realisations_per_path:
          type:
          - integer
          - 'null'
          description: 'For indicator simulation: how many realisations share a random path. The default is 256; the paper''s is 1.'
          default: null
          minimum: 0
        refit:
          type: boolean
          description: 'For `leave_one_station_out`: fit anew for every station, rather than keep one fit''s covariance parameters.'
        scheme:
          $ref: '#/components/schemas/Scheme'
        seed:
          type:
          - integer
          - 'null'
          format: int64
          description: The same data, request and seed give the same numbers. Without one, a seed is drawn and reported.
          minimum: 0
        segments:
          oneOf:
          - $ref: '#/components/schemas/Segments'
            description: Stretches of time that each start afresh.
          - type: 'null'
          default: null
        step:
          $ref: '#/components/schemas/Step'
        target_ess:
          type: integer
          format: int32
          description: Chains run until every parameter's bulk effective sample size reaches this.
          default: 400
          minimum: 0
        threshold:
          type:
          - number
          - 'null'
          format: double
          description: For the scores of exceedances. The default is the 90th percentile of all readings.
        to:
          type:
          - string
          - 'null'
          description: The last date or time, inclusive. The default is the last reading.
        transform:
          $ref: '#/components/schemas/TransformKind'
          default: auto
        variogram:
          oneOf:
          - $ref: '#/components/schemas/VariogramChoice'
            description: For kriging and indicator simulation. By default the best non-separable family is fitted.
          - type: 'null'
          default: null
      additionalProperties: false
    Variable:
      type: object
      required:
      - name
      properties:
        name:
          type: string
        unit:
          type:
          - string
          - 'null'
    Variogram:
      type: object
      required:
      - bins
      properties:
        bins:
          type: array
          items:
            $ref: '#/components/schemas/FittedBin'
        cutoff:
          type:
          - number
          - 'null'
          format: double
          description: Null for a variogram of values.
        model:
          oneOf:
          - $ref: '#/components/schemas/VariogramModel'
            description: Null if no pair differs. A fit takes it as its `variogram`.
          - type: 'null'
        rmse:
          type:
          - number
          - 'null'
          format: double
          description: Between the bins' `gamma` and `fitted`.
        transform:
          type:
          - object
          - 'null'
          description: Null for a variogram of indicators.
    VariogramBin:
      type: object
      description: The pairs of readings in one class of distance at one time lag.
      required:
      - lag
      - from_km
      - to_km
      - distance_km
      - pairs
      - gamma
      properties:
        distance_km:
          type: number
          format: double
          description: The mean distance of the pairs.
        from_km:
          type: number
          format: double
        gamma:
          type: number
          format: double
          description: Half their mean squared difference.
        lag:
          type: integer
          description: In steps.
          minimum: 0
        pairs:
          type: integer
          format: int64
          minimum: 0
        to_km:
          type: number
          format: double
          description: 0 for the pairs of a station with itself.
    VariogramChoice:
      oneOf:
      - $ref: '#/components/schemas/VariogramFamily'
      - $ref: '#/components/schemas/VariogramModel'
      description: A family of variogram to fit, or a model to use as it is.
    VariogramFamily:
      type: string
      enum:
      - product_sum
      - sum_metric
      - gneiting
      - separable
    VariogramModel:
      type: object
      description: |-
        A covariance at a distance of h km and a lag of u steps.

        With S = h / `range_km` and T = u / `range_steps`, it is the two nuggets and
        - `separable`: `variance` · exp(−S − T);
        - `product_sum`: that, + `space_variance` · exp(−S) + `time_variance` · exp(−T);
        - `sum_metric`: `variance` · exp(−√(S² + T²)) + `space_variance` · exp(−h / `space_range_km`)
          + `time_variance` · exp(−u / `time_range_steps`);
        - `gneiting`: `variance` · (1 + T)^−1.5 · exp(−S / (1 + T)^(`interaction` / 2)).
      required:
      - family
      - variance
      - range_km
      - range_steps
      properties:
        family:
          $ref: '#/components/schemas/VariogramFamily'
        interaction:
          type:
          - number
          - 'null'
          format: double
          description: From 0, which is separable, to 1.
        nugget:
          type: number
          format: double
          description: The variance that a reading shares with no other.
        range_km:
          type: number
          format: double
        range_steps:
          type: number
          format: double
        site_nugget:
          type: number
          format: double
          description: The variance that a site's readings share only with each other.
        space_range_km:
          type:
          - number
          - 'null'
          format: double
        space_variance:
          type:
          - number
          - 'null'
          format: double
        time_range_steps:
          type:
          - number
          - 'null'
          format: double
        time_variance:
          type:
          - number
          - 'null'
          format: double
        variance:
          type: number
          format: double
      additionalProperties: false
    VariogramOptions:
      type: object
      properties:
        bins:
          type:
          - integer
          - 'null'
          description: The number of distance classes. The default is 15.
          minimum: 0
        cutoffs:
          type:
          - array
          - 'null'
          items:
            type: number
            format: double
          description: In the pollutant's unit. Gives a variogram of 1[z ≤ cutoff] for each, in place of the values'.
        family:
          oneOf:
          - $ref: '#/components/schemas/VariogramFamily'
            description: The default is the best of those that are not separable.
          - type: 'null'
        max_km:
          type:
          - number
          - 'null'
          format: double
          description: Where the last class ends.
        max_lag:
          type:
          - integer
          - 'null'
          description: In steps. The default is 6, and 0 gives a spatial variogram pooled over steps.
          minimum: 0
        transform:
          oneOf:
          - $ref: '#/components/schemas/TransformKind'
            description: The scale of the values. The default, and `auto`, is `log`.
          - type: 'null'
    VariogramRequest:
      type: object
      required:
      - network
      - pollutant
      properties:
        bins:
          type:
          - integer
          - 'null'
          description: The number of distance classes. The default is 15.
          minimum: 0
        completeness:
          $ref: '#/components/schemas/Completeness'
        covariates:
          type: array
          items:
            type: string
          description: Numeric station attributes, other variables of the network, or its surfaces.
        cutoffs:
          type:
          - array
          - 'null'
          items:
            type: number
            format: double
          description: In the pollutant's unit. Gives a variogram of 1[z ≤ cutoff] for each, in place of the values'.
        exclude_stations:
          type: array
          items:
            type: string
        family:
          oneOf:
          - $ref: '#/components/schemas/VariogramFamily'
            description: The default is the best of those that are not separable.
          - type: 'null'
        from:
          type:
          - string
          - 'null'
          description: The first date or time. The default is the first reading.
        max_km:
          type:
          - number
          - 'null'
          format: double
          description: Where the last class ends.
        max_lag:
          type:
          - integer
          - 'null'
          description: In steps. The default is 6, and 0 gives a spatial variogram pooled over steps.
          minimum: 0
        network:
          type: string
        pollutant:
          type: string
          description: Any variable of the network, such as `pm10`.
        step:
          $ref: '#/components/schemas/Step'
        to:
          type:
          - string
          - 'null'
          description: The last date or time, inclusive. The default is the last reading.
        transform:
          oneOf:
          - $ref: '#/components/schemas/TransformKind'
            description: The scale of the values. The default, and `auto`, is `log`.
          - type: 'null'
      additionalProperties: false
    Variograms:
      type: object
      required:
      - unit
      - step
      - variograms
      properties:
        step:
          $ref: '#/components/schemas/Step'
          description: The unit of the lags.
        unit:
          type: string
          description: The unit of the readings and the cutoffs.
        variograms:
          type: array
          items:
            $ref: '#/components/schemas/Variogram'
    ZoneLimit:
      allOf:
      - $ref: '#/components/schemas/Exposed'
      - type: object
        required:
        - limit
        properties:
          limit:
            $ref: '#/components/schemas/Limit'
    ZonePeriod:
      type: object
      required:
      - period
      - every_step
      - at_least
      - mean_above
      - area_weighted_mean
      properties:
        area_weighted_mean:
          $ref: '#/components/schemas/Spread'
        at_least:
          $ref: '#/components/schemas/Exposed'
        every_step:
          $ref: '#/components/schemas/Exposed'
        mean_above:
          $ref: '#/components/schemas/Exposed'
        period:
          type: string
        population_weighted_mean:
          oneOf:
          - $ref: '#/components/schemas/Spread'
            description: Null where nobody lives.
          - type: 'null'
    ZoneReport:
      allOf:
      - $ref: '#/components/schemas/ZonePeriod'
      - type: object
        required:
        - zone
        - cells
        - clipped
        - area_km2
        - periods
        - limits
        properties:
          area_km2:
            type: number
            format: double
          cells:
            type: integer
            minimum: 0
          clipped:
            type: boolean
            description: Part of the zone lies outside the grid or the boundary, and is not counted.
          limits:
            type: array
            items:
              $ref: '#/components/schemas/ZoneLimit'
            description: Where each of the standard's limits is broken.
          periods:
            type: array
            items:
              $ref: '#/components/schemas/ZonePeriod'
          population:
            type:
            - number
            - 'null'
            format: double
          zone:
            type: string
  securitySchemes:
    key:
      type: http
      scheme: bearer
security:
- key: []
