FROM python:3.12-slim AS build
RUN pip install --no-cache-dir "uv>=0.8,<1"
WORKDIR /source
COPY . .
RUN uv venv /opt/wheelspin && uv pip install --no-cache --python /opt/wheelspin .

FROM python:3.12-slim
RUN useradd --uid 10001 --create-home wheelspin && install -d -o wheelspin -m 700 /data
COPY --from=build /opt/wheelspin /opt/wheelspin
ENV PATH=/opt/wheelspin/bin:$PATH WHEELSPIN_HOME=/data PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
EXPOSE 8765
ENTRYPOINT ["wheelspin"]
CMD ["serve", "--host", "0.0.0.0", "--no-browser", "--no-watch"]
